// The gate is a kernel that holds a stream back while the host queues a batch of calls. The batch
// then runs back to back, so the host's pauses between the calls stay out of the time.
#pragma once

#include "perf/allocation.h"

namespace perf {

class Gate {
 public:
  struct Flags {
    volatile int open;
    volatile int timedOut;
  };

  // Holds the stream back until this object is destroyed, or until the gate times out.
  class Closed : NotCopied {
   public:
    Closed(Gate& gate, hipStream_t stream);
    ~Closed() { flags_->open = 1; }

   private:
    Flags* flags_;
  };

  // Returns false under a profiler or with blocking launches. There the host cannot go on to open
  // the gate, so only the timeout would.
  static bool worksInThisProcess();

  // Returns whether the gate gave up waiting. Call it only after the stream has passed the gate.
  bool timedOut() const { return flags_->timedOut != 0; }

 private:
  Mapped<Flags> flags_;
};

}  // namespace perf
