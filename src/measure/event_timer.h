// Times a batch of queued calls between two events.
#pragma once

#include <optional>

#include "measure/gate.h"
#include "perf/case.h"

namespace perf {

class EventTimer {
 public:
  EventTimer(hipStream_t stream, size_t calls, bool wantGate);

  // Returns the time of as many calls as the constructor was given. If the stream's queue cannot
  // hold that many behind the gate, a smaller batch is timed and its time is scaled up.
  Timing time(const Action& enqueue);

  // Returns the number of calls that a batch really has.
  size_t calls() const { return calls_; }

  // Returns whether every batch but the first ran behind the gate, which keeps the host's pauses
  // between calls out of the time.
  bool gated() const { return useGate_; }

 private:
  // Returns nothing if the gate timed out, because the time would then include that wait.
  std::optional<Timing> timeBatch(const Action& enqueue, bool behindGate);

  hipStream_t stream_;
  size_t wantedCalls_;
  size_t calls_;
  bool useGate_;
  bool firstBatch_ = true;
  Event start_;
  Event stop_;
  std::optional<Gate> gate_;
};

}  // namespace perf
