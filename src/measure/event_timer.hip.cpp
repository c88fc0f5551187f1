#include "measure/event_timer.h"

#include <algorithm>
#include <utility>

#include "timer.h"

namespace perf {

EventTimer::EventTimer(hipStream_t stream, size_t calls, bool wantGate)
    : stream_(stream),
      wantedCalls_(calls),
      calls_(calls),
      useGate_(wantGate && Gate::worksInThisProcess()) {
  if (useGate_) {
    gate_.emplace();
  }
}

Timing EventTimer::time(const Action& enqueue) {
  // The first batch runs without the gate. A kernel's first launch may load its code, which waits
  // for the device, and so would wait for the closed gate.
  const bool isFirst = std::exchange(firstBatch_, false);
  while (true) {
    const double scale = static_cast<double>(wantedCalls_) / static_cast<double>(calls_);
    if (const std::optional<Timing> timing = timeBatch(enqueue, useGate_ && !isFirst)) {
      return {timing->seconds * scale, timing->enqueueSeconds * scale};
    }
  }
}

std::optional<Timing> EventTimer::timeBatch(const Action& enqueue, bool behindGate) {
  const auto timedOut = [&] { return behindGate && gate_->timedOut(); };
  size_t callsThatFit = 0;
  double enqueueSeconds = 0;
  {
    std::optional<Gate::Closed> closed;
    if (behindGate) {
      closed.emplace(*gate_, stream_);
    }
    HIPCHECK(hipEventRecord(start_, stream_));
    enqueueSeconds = secondsOf([&] {
      for (size_t call = 0; call < calls_; ++call) {
        enqueue();
        callsThatFit += timedOut() ? 0 : 1;
      }
    });
    HIPCHECK(hipEventRecord(stop_, stream_));
  }
  HIPCHECK(hipEventSynchronize(stop_));
  if (!timedOut()) {
    return Timing{elapsedSeconds(start_, stop_), enqueueSeconds};
  }
  // A call waited for room in the queue until the gate gave up. Half of the calls that did fit
  // leave a margin. If not even one call fits, the gate cannot be used.
  if (callsThatFit == 0 || calls_ == 1) {
    useGate_ = false;
  } else {
    calls_ = std::max<size_t>(callsThatFit / 2, 1);
  }
  return std::nullopt;
}

}  // namespace perf
