// Measures the seconds that a long kernel takes on one device, and then on every device at once.
//
// Every device does the work that was chosen for the --gpu device, and the time runs until the last
// of them has finished.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <deque>
#include <numeric>

#include "../support/mandelbrot.h"

namespace {

unsigned imageSide() { return perf::smokeOr(16, perf::gpuOrCpu(256, 32)); }

// One device's image and stream. Construct it while that device is current.
struct Job {
  explicit Job(int device) : device(device), image(mandelbrot::interior, imageSide(), device) {}

  int device;
  mandelbrot::LongImage image;
  perf::Stream stream;
};

std::vector<int> devicesOf(bool all) {
  std::vector<int> devices(all ? perf::deviceCount() : 1);
  std::iota(devices.begin(), devices.end(), all ? 0 : perf::options().device);
  return devices;
}

void measure(perf::Case& c, const std::vector<int>& devices) {
  const unsigned limit = mandelbrot::chooseIterationLimit(c);
  std::deque<Job> jobs;
  for (const int device : devices) {
    const perf::DeviceScope scope(device);
    const Job& job = jobs.emplace_back(device);
    c.expect([&job] { job.image.poison(); }, [&job, limit] { job.image.verify(limit); });
  }
  c.timeOnHost([&] {
    for (const Job& job : jobs) {
      const perf::DeviceScope scope(job.device);
      job.image.launch(job.stream, limit);
    }
    for (const Job& job : jobs) {
      HIPCHECK(hipStreamSynchronize(job.stream));
    }
  });
}

void print(perf::Suite& suite, const std::vector<int>& devices, const perf::Result& result) {
  for (const int device : devices) {
    suite.print(perf::busBanner(perf::device(device)) + perf::format(" and device ID: %d", device));
  }
  suite.print(perf::format("\nMeasured time for kernel computation on %zu device (s): %g (s) \n",
                           devices.size(), result.seconds.median));
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(nullptr, [](perf::Suite& suite) {
    for (const bool all : {false, true}) {
      if (const auto result =
              suite.run({"device-concurrency", perf::axis("gpus", all ? "all" : "one")},
                        [&](perf::Case& c) { measure(c, devicesOf(all)); })) {
        print(suite, devicesOf(all), *result);
      }
    }
  });
}
