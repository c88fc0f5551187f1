// Measures hipMemcpy3D and hipMemcpy3DAsync on 4 slices of 16 rows, between pitched buffers. A size
// given to `--sizes` is the width of a row.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/copies/copy_case.h"

using copies::Completion;
using copies::Copy;

namespace {

constexpr size_t height = 16;
constexpr size_t depth = 4;

hipMemcpy3DParms describe(const Copy& c) {
  hipMemcpy3DParms copy{};
  copy.srcPtr = make_hipPitchedPtr(c.src, c.shape.pitch, c.shape.width, height);
  copy.dstPtr = make_hipPitchedPtr(c.dst, c.shape.pitch, c.shape.width, height);
  copy.extent = make_hipExtent(c.shape.width, height, depth);
  copy.kind = c.kind;
  return copy;
}

constexpr copies::Api apis[] = {
    {"hipMemcpy3D", Completion::nullStream,
     [](const Copy& c) {
       const hipMemcpy3DParms copy = describe(c);
       HIPCHECK(hipMemcpy3D(&copy));
     }},
    {"hipMemcpy3DAsync", Completion::queued,
     [](const Copy& c) {
       const hipMemcpy3DParms copy = describe(c);
       HIPCHECK(hipMemcpy3DAsync(&copy, c.stream));
     }},
};

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    std::vector<copies::NamedShape> shapes;
    for (const size_t width : suite.sizes({4_KiB, 4_MiB, 16_MiB}, /*smokeBytes=*/200)) {
      shapes.push_back({perf::Shape::aligned(width, height * depth),
                        perf::formatBytes(width) + perf::format("x%zux%zu", height, depth)});
    }
    for (const copies::Api& api : apis) {
      copies::runAll(suite, api, perf::allDirections(), shapes);
    }
  });
}
