// Measures the seconds that several long kernels take when they are dealt out to streams. Each is
// far too small to fill the device, so the time shows whether the streams run side by side.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <deque>

#include "../support/mandelbrot.h"

namespace {

// With these sizes, each kernel has only four blocks.
constexpr unsigned side = 32;
constexpr unsigned pixelsPerThread = 4;
constexpr unsigned warmUpLimit = 256;

struct Row {
  unsigned kernels;
  unsigned streams;
};

constexpr Row rows[] = {{1, 1}, {2, 2}, {4, 4}, {4, 2}};

void measure(perf::Case& c, const Row& row) {
  const unsigned limit = mandelbrot::chooseIterationLimit(c);
  const std::vector<perf::Stream> streams(row.streams);
  std::deque<mandelbrot::LongImage> images;
  while (images.size() < row.kernels) {
    const mandelbrot::LongImage& image = images.emplace_back(mandelbrot::interior, side);
    c.expect([&image] { image.poison(); }, [&image, limit] { image.verify(limit); });
  }
  const auto runKernels = [&](unsigned iterations) {
    for (unsigned kernel = 0; kernel < row.kernels; ++kernel) {
      images[kernel].launch(streams[kernel % row.streams], iterations, pixelsPerThread);
    }
    for (const perf::Stream& stream : streams) {
      HIPCHECK(hipStreamSynchronize(stream));
    }
  };
  c.setWarmUp([&] { runKernels(warmUpLimit); });
  c.timeOnHost([&] { runKernels(limit); });
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(perf::busAndIdBanner, [](perf::Suite& suite) {
    for (const Row& row : rows) {
      const perf::Name name{"stream-concurrency",
                            perf::axis("kernels", row.kernels).as("{}-kernels"),
                            perf::axis("streams", row.streams).as("{}-streams")};
      if (const auto result =
              suite.run(name.smokeIf(row.streams > 1), [&](perf::Case& c) { measure(c, row); })) {
        suite.print(perf::format("Measured time for %u kernels (s) on %u stream (s): %g",
                                 row.kernels, row.streams, result->seconds.median));
      }
    }
  });
}
