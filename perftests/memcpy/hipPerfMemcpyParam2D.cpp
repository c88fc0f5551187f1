// Measures hipMemcpyParam2D and its Async form, which copy between pitched buffers as a structure
// describes. A size given to `--sizes` is the width of a row.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/copies/copy_case.h"

using copies::Completion;
using copies::Copy;

namespace {

hip_Memcpy2D describe(const Copy& c) {
  hip_Memcpy2D copy{};
  if (c.kind == hipMemcpyHostToDevice || c.kind == hipMemcpyHostToHost) {
    copy.srcMemoryType = hipMemoryTypeHost;
    copy.srcHost = c.src;
  } else {
    copy.srcMemoryType = hipMemoryTypeDevice;
    copy.srcDevice = c.src;
  }
  if (c.kind == hipMemcpyDeviceToHost || c.kind == hipMemcpyHostToHost) {
    copy.dstMemoryType = hipMemoryTypeHost;
    copy.dstHost = c.dst;
  } else {
    copy.dstMemoryType = hipMemoryTypeDevice;
  }
  // This is set for a host destination too, because ROCm 5.2 to 5.4 and 6.1 read the address of a
  // pinned destination from dstDevice.
  copy.dstDevice = c.dst;
  copy.srcPitch = copy.dstPitch = c.shape.pitch;
  copy.WidthInBytes = c.shape.width;
  copy.Height = c.shape.rows;
  return copy;
}

constexpr copies::Api apis[] = {
    {"hipMemcpyParam2D", Completion::nullStream,
     [](const Copy& c) {
       const hip_Memcpy2D copy = describe(c);
       HIPCHECK(hipMemcpyParam2D(&copy));
     }},
    {"hipMemcpyParam2DAsync", Completion::queued,
     [](const Copy& c) {
       const hip_Memcpy2D copy = describe(c);
       HIPCHECK(hipMemcpyParam2DAsync(&copy, c.stream));
     }},
};

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    const auto shapes = copies::pitchedShapes(suite.sizes({16_KiB, 16_MiB, 64_MiB}));
    for (const copies::Api& api : apis) {
      copies::runAll(suite, api, perf::allDirections(), shapes);
    }
  });
}
