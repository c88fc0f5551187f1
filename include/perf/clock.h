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

// Calls `work`, and returns the seconds that it took.
template <typename Work>
double secondsOf(const Work& work) {
  const Stopwatch stopwatch;
  work();
  return stopwatch.seconds();
}

}  // namespace perf
