// Watches a case's timed spans for what could explain its time: driver calls, page faults, sleeps,
// and waits for the device.
//
// The counters are read outside the spans, and only in the passes 1, 2, 4, 8 and so on. The median
// of those passes is reported, so a count stays exact if a rare event disturbs one of them.
#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "perf/detail/not_copied.h"
#include "perf/detail/spans.h"
#include "perf/result.h"

namespace perf {

class Probes : SpanObserver, NotCopied {
 public:
  Probes();

  // Runs one pass of the case.
  Timing watch(const std::function<Timing()>& pass);
  // Returns the costs of a typical pass. If HIPPERF_SPANS names a file, this also appends the start
  // and the end of each span to it, by which `hipperf ab --profile` chooses its samples.
  Costs finish();

  // Says whether a pass is being counted. Only then need addWait be called.
  static bool isCounting() { return isCounting_.load(std::memory_order_relaxed); }
  static void addWait(double seconds);

 private:
  struct TimedSpan {
    int64_t startNanoseconds = 0;
    int64_t stopNanoseconds = 0;
    Costs costs;
    double waitSeconds = 0;

    double seconds() const { return static_cast<double>(stopNanoseconds - startNanoseconds) / 1e9; }
  };

  void spanOpens() override;
  void spanClosed(int64_t startNanoseconds, int64_t stopNanoseconds) override;
  void endPass(const Timing& timing, const Costs& ofWholePass);

  static inline std::atomic<bool> isCounting_ = false;
  const char* logPath_;
  std::vector<int64_t> log_;
  size_t passes_ = 0;
  int depth_ = 0;                 // Only the outermost of nested spans counts.
  std::vector<TimedSpan> spans_;  // of the current pass
  std::vector<Costs> counted_;
};

}  // namespace perf
