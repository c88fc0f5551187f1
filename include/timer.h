// The classic stopwatch.
#pragma once

#include <chrono>

#include "perf/clock.h"

class CPerfCounter {
 public:
  void Reset();
  void Start();
  void Stop();
  // Seconds, summed over the start-stop pairs since the last Reset, by a monotonic clock.
  double GetElapsedTime() const;

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point started_;
  Clock::duration total_{};
  bool running_ = false;
};
