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

  // Whether the host's gaps stayed out of every batch but the first.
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
