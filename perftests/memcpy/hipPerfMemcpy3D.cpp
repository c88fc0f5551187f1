// Measures hipMemcpy3D and hipMemcpy3DAsync on 4 slices of 16 rows, between pitched buffers, and
// hipMemcpy3DBatchAsync beside a loop of single copies. A size given to `--sizes` is the width of a
// row.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/copies/batches_3d.h"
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

std::string nameOfBox(size_t width) {
  return perf::formatBytes(width) + perf::format("x%zux%zu", height, depth);
}

struct ManyCopies {
  const char* api;
  void (*time)(perf::Case&, const copies::Boxes&);
};

constexpr ManyCopies loopAndBatch[] = {{"hipMemcpy3DAsync", copies::timeLoop},
                                       {"hipMemcpy3DBatchAsync", copies::timeBatch}};

void runMany(perf::Suite& suite, const perf::Direction& direction, size_t width, size_t count) {
  for (const ManyCopies& way : loopAndBatch) {
    const perf::Name name =
        perf::copyName(way.api, direction)
            .then({perf::axis("bytes", width * height * depth, "B").as(nameOfBox(width)),
                   perf::axis("copies", count).as("{}-copies")});
    const bool quick = way.time == copies::timeBatch && direction.source == perf::Memory::pinned &&
                       width == 512 && count == 8;
    suite.run(name.quickIf(quick), [&](perf::Case& c) {
      way.time(c, copies::Boxes(direction, make_hipExtent(width, height, depth), count));
    });
  }
}

void runBatches(perf::Suite& suite, const perf::Direction& direction) {
  for (const size_t width : suite.sizes({512, 64_KiB}, /*smokeBytes=*/200)) {
    runMany(suite, direction, width, perf::repeats(8));
  }
  if (perf::options().sizes.empty()) {
    runMany(suite, direction, 512, 128);
    runMany(suite, direction, 512, 1024);
  }
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    std::vector<copies::NamedShape> shapes;
    for (const size_t width : suite.sizes({4_KiB, 4_MiB, 16_MiB}, /*smokeBytes=*/200)) {
      shapes.push_back({perf::Shape::aligned(width, height * depth), nameOfBox(width)});
    }
    for (const copies::Api& api : apis) {
      copies::runAll(suite, api, perf::allDirections(), shapes);
    }
    for (const perf::Direction& direction : perf::allDirections()) {
      const bool pageable = direction.source == perf::Memory::pageable ||
                            direction.destination == perf::Memory::pageable;
      if (!pageable && direction.kind != hipMemcpyHostToHost &&
          direction.peer == perf::Peer::none) {
        runBatches(suite, direction);
      }
    }
  });
}
