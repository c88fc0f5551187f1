// Measures how long the call that launches an empty kernel takes, and the whole round trip, for
// hipPerfLaunchLatency and the doctor.
#pragma once

#include "perf/perf.h"

namespace calls {

// Does nothing unless it is given a counter, which it increments.
static __global__ void emptyKernel(unsigned* counter) {
  if (counter != nullptr) {
    atomicAdd(counter, 1U);
  }
}

// Launches empty kernels on a stream, and checks that they ran.
//
// Only every 256th kernel increments the counter, to keep the others empty. Kernels in a stream run
// in order, so a correct count shows that they all ran. The class is aligned so that the launchers
// of two threads share no cache line.
class alignas(128) Launcher {
 public:
  // Fewer than 1% of the launches increment the counter, so they do not decide the 99th percentile.
  static constexpr size_t launchesPerCount = 256;

  Launcher() = default;
  // Construct and use a launcher for another GPU while that GPU is current.
  explicit Launcher(int device) : device_(device) {}

  void launch() {
    const bool counts = launches_++ % launchesPerCount == 0;
    expectedCount_ += counts ? 1 : 0;
    enqueue(counts);
  }

  // Launches a chain of kernels for a stream capture. Only the last one increments the counter.
  void launchChain(size_t kernels) const {
    for (size_t kernel = 1; kernel <= kernels; ++kernel) {
      enqueue(kernel == kernels);
    }
  }
  void expectChainReplay() { ++expectedCount_; }

  void verifyIn(perf::Case& c) {
    c.expect([this] { reset(); }, [this] { verify(); });
  }

  hipStream_t stream() const { return stream_; }

 private:
  void enqueue(bool counts) const {
    HIP_LAUNCH(emptyKernel, 1, 1, stream(), counts ? counter_.data<unsigned>() : nullptr);
  }

  void reset() {
    const perf::DeviceScope scope(device_);
    HIPCHECK(hipMemsetAsync(counter_.data(), 0, sizeof(unsigned), stream_));
    HIPCHECK(hipStreamSynchronize(stream_));
    launches_ = 0;
    expectedCount_ = 0;
  }

  void verify() const {
    const perf::DeviceScope scope(device_);
    enqueue(true);  // This one shows that the launches since the last increment ran too.
    HIPCHECK(hipStreamSynchronize(stream_));
    unsigned found = 0;
    HIPCHECK(hipMemcpy(&found, counter_.data(), sizeof found, hipMemcpyDeviceToHost));
    if (found != expectedCount_ + 1) {
      perf::failVerification("%u of %u counted launches ran", found, expectedCount_ + 1);
    }
  }

  int device_ = perf::options().device;
  perf::Allocation counter_{{perf::Memory::device, device_}, sizeof(unsigned)};
  perf::Stream stream_{hipStreamNonBlocking};
  size_t launches_ = 0;
  unsigned expectedCount_ = 0;
};

// A case that reports the 99th percentile asks for a fixed number of samples. The stopping rule
// looks only at the median, which settles long before the slowest samples do.
constexpr perf::Counts countsForTail = {std::nullopt, 10000};
constexpr size_t leastSamplesForTail = 500;

struct Wait {
  const char* name;
  unsigned eventFlags;
  void (*untilDone)(hipStream_t, hipEvent_t);
};

constexpr Wait streamSynchronize = {
    "hipStreamSynchronize", hipEventDisableTiming,
    [](hipStream_t stream, hipEvent_t /*event*/) { HIPCHECK(hipStreamSynchronize(stream)); }};

inline void addTail(perf::Case& c) {
  if (c.result().seconds.count >= leastSamplesForTail) {
    c.addMetric("p99_us", c.result().seconds.p99 * 1e6, "us", perf::Better::lower);
  }
}

inline void measureEnqueue(perf::Case& c, size_t launchesPerWait) {
  Launcher launcher;
  launcher.verifyIn(c);
  c.setCounts(countsForTail);
  size_t launches = 0;
  c.timeCustom([&] {
    const double seconds = perf::secondsOf([&] { launcher.launch(); });
    if (++launches % launchesPerWait == 0) {
      HIPCHECK(hipStreamSynchronize(launcher.stream()));
    }
    return seconds;
  });
  addTail(c);
}

inline void measureRoundTrip(perf::Case& c, const Wait& wait) {
  Launcher launcher;
  const perf::Event event(wait.eventFlags);
  launcher.verifyIn(c);
  c.setCounts(countsForTail);
  c.timeOnHost([&] {
    launcher.launch();
    wait.untilDone(launcher.stream(), event);
  });
  addTail(c);
}

}  // namespace calls
