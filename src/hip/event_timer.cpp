#include "hip/event_timer.h"

#include <utility>

#include "perf/clock.h"

namespace perf {

EventTimer::EventTimer(hipStream_t stream, bool wantGate)
    : stream_(stream), useGate_(wantGate && Gate::worksInThisProcess()) {
  if (useGate_) {
    gate_.emplace();
  }
}

Timing EventTimer::time(const Action& enqueue, size_t calls) {
  // The first batch runs without the gate. A kernel's first launch may load its code, which waits
  // for the device, and so would wait for the closed gate.
  const bool behindGate = !std::exchange(firstBatch_, false) && useGate_;
  double enqueueSeconds = 0;
  {
    std::optional<Gate::Closed> closed;
    if (behindGate) {
      closed.emplace(*gate_, stream_);
    }
    HIPCHECK(hipEventRecord(start_, stream_));
    enqueueSeconds = secondsOf([&] {
      for (size_t call = 0; call < calls; ++call) {
        enqueue();
      }
    });
    HIPCHECK(hipEventRecord(stop_, stream_));
  }
  HIPCHECK(hipEventSynchronize(stop_));
  if (behindGate && gate_->timedOut()) {
    useGate_ = false;
  }
  return {elapsedSeconds(start_, stop_), enqueueSeconds};
}

}  // namespace perf
