// Measures how long the call that launches an empty kernel takes, and the whole round trip.
#pragma once

#include "launcher.h"

namespace calls {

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
