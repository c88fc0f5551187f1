// Measures the milliseconds that it takes to create a stream, make a blocking copy on it to each of
// several buffers, and destroy it.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include <deque>
#include <vector>

#include "perf/perf.h"

namespace {

constexpr size_t bufferBytes = 16_KiB;

struct Load {
  unsigned buffers;
  unsigned streamsInAll;  // the number of streams created over all iterations
};

constexpr Load loads[] = {{1, 128}, {100, 64}, {1000, 32}, {5000, 16}};

// A destination has no guard bytes, which would multiply the cost of checking thousands of them.
struct Destination {
  perf::Allocation memory{perf::Memory::device, bufferBytes};
  perf::Region region{perf::Memory::device, memory.data(), bufferBytes, 0, 0};
};

void measure(perf::Case& c, const Load& load, unsigned streamCount) {
  const perf::Buffer source(perf::Memory::pageable, bufferBytes);
  const std::deque<Destination> destinations(load.buffers);
  const perf::Content pattern = perf::Content::newPattern();
  source.fill(pattern);
  for (const Destination& destination : destinations) {
    c.expect([&] { destination.region.poison(pattern); },
             [&] { destination.region.check(pattern); });
  }
  c.setCounts({1, load.streamsInAll / streamCount});
  c.setOperationsPerCall(streamCount);
  c.timeOnHost([&] {
    const std::vector<perf::Stream> streams(streamCount);
    for (const perf::Stream& stream : streams) {
      for (const Destination& destination : destinations) {
        HIPCHECK(hipMemcpyWithStream(destination.memory.data(), source.data(), bufferBytes,
                                     hipMemcpyHostToDevice, stream));
      }
    }
  });
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(perf::busAndIdBanner, [](perf::Suite& suite) {
    for (const Load& load : loads) {
      for (const unsigned streams : {1, 2, 4, 8}) {
        const perf::Name name =
            perf::Name{"create-copy-destroy", perf::axis("streams", streams).as("{}-streams"),
                       perf::axis("buffers", load.buffers).as("{}-buffers")}
                .smokeIf(streams > 1)
                .quickIf(load.buffers <= 100);
        if (const auto result =
                suite.run(name, [&](perf::Case& c) { measure(c, load, streams); })) {
          suite.print(perf::format(
              "Create+Copy+Destroy time for %u streams and %4u buffers  and %4zu iterations %g "
              "(ms) ",
              streams, load.buffers, result->seconds.count, result->seconds.median * 1e3));
        }
      }
    }
  });
}
