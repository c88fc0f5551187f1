// The classic stopwatch.
#pragma once

#include <chrono>

#include "perf/detail/clock.h"

class CPerfCounter {
 public:
  void Reset();
  void Start();
  void Stop();
  // Returns the seconds from each Start to its Stop, summed since the last Reset. The clock is
  // monotonic.
  double GetElapsedTime() const;

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point started_;
  Clock::duration total_{};
  bool running_ = false;
};
