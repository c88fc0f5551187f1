// CPerfCounter is the host timer under every case. It reads the machine's monotonic clock.
#pragma once

#include <cstdint>

class CPerfCounter {
 public:
  void Reset();
  void Start();
  void Stop();
  // Returns the seconds from each Start to its Stop, summed since the last Reset.
  double GetElapsedTime() const;

  // Returns the clock's reading in seconds. All threads and processes share the clock, so use this
  // for a deadline, or for an interval that starts in one of them and ends in another.
  static double Now();

 private:
  int64_t startNanoseconds_ = 0;
  int64_t totalNanoseconds_ = 0;
  bool running_ = false;
};

namespace perf {

// Calls `work`, and returns the seconds that it took.
template <typename Work>
double secondsOf(const Work& work) {
  CPerfCounter timer;
  timer.Start();
  work();
  timer.Stop();
  return timer.GetElapsedTime();
}

// Returns `seconds`. Fails the case if that is negative or not finite, as the harness does with a
// sample. Use it for a time that becomes a metric.
double checkedDuration(double seconds);

}  // namespace perf
