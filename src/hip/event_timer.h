// Times a batch of queued calls between two events.
#pragma once

#include <optional>

#include "hip/gate.h"
#include "perf/case.h"

namespace perf {

class EventTimer {
 public:
  EventTimer(hipStream_t stream, bool wantGate);

  Timing time(const Action& enqueue, size_t calls);

  // Returns whether every batch but the first ran behind the gate, which keeps the host's pauses
  // between calls out of the time.
  bool gated() const { return useGate_; }

 private:
  hipStream_t stream_;
  bool useGate_;
  bool firstBatch_ = true;
  Event start_;
  Event stop_;
  std::optional<Gate> gate_;
};

}  // namespace perf
