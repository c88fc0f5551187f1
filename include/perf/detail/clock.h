// The host's monotonic clock.
#pragma once

#include <chrono>

namespace perf {

// A stopwatch starts when it is constructed.
class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Returns `seconds`. Fails the case if that is negative or not finite, as the harness does with a
// sample. Use it for a time that becomes a metric.
double checkedDuration(double seconds);

// Calls `work`, and returns the seconds that it took.
template <typename Work>
double secondsOf(const Work& work) {
  const Stopwatch stopwatch;
  work();
  return stopwatch.seconds();
}

}  // namespace perf
