// A Relay has two kernels. The leader is slow and keeps a stream busy, and the follower records
// whether it ran after the leader. Neither waits for anything, so neither can hang.
#pragma once

#include "call_cost.h"

namespace calls {

struct Tickets {
  volatile uint64_t finished;
  volatile uint64_t seen;
};

static __global__ void leadingKernel(Tickets* tickets, uint64_t ticket, volatile uint64_t* word,
                                     uint64_t value) {
  // Each read crosses to host memory and back, so this loop takes about half a millisecond on any
  // GPU.
  for (int reads = 0; reads < 500 && tickets->seen != UINT64_MAX; ++reads) {
  }
  tickets->finished = ticket;
  if (word != nullptr) {
    __threadfence_system();
    *word = value;
  }
}

static __global__ void followingKernel(Tickets* tickets) { tickets->seen = tickets->finished; }

class Relay {
 public:
  // Launches the follower once in advance. A kernel's first launch may wait for the whole device,
  // which would hide a missing dependency between the streams.
  Relay() {
    follow(nullptr);
    HIPCHECK(hipStreamSynchronize(nullptr));
  }

  // Launches the leader. If `word` is given, the leader writes `value` to it as its last step.
  void lead(hipStream_t stream, volatile uint64_t* word = nullptr, uint64_t value = 0) {
    // Clear the last error. A runtime may keep a query's "not ready" there, and the check of this
    // launch would report it.
    static_cast<void>(hipGetLastError());
    HIP_LAUNCH(leadingKernel, 1, 1, stream, tickets_.get(), ++ticket_, word, value);
  }
  void follow(hipStream_t stream) { HIP_LAUNCH(followingKernel, 1, 1, stream, tickets_.get()); }

  bool leaderFinished() const { return tickets_->finished == ticket_; }
  bool followerCameSecond() const { return tickets_->seen == ticket_; }

 private:
  perf::Mapped<Tickets> tickets_;
  uint64_t ticket_ = 0;
};

// Times calls that need a busy stream. `pass` returns nothing if the leader finished too early, and
// is then tried again, up to 20 times in all. --smoke needs no time, so it makes one attempt.
inline void timeWhileBusy(perf::Case& c, const std::function<std::optional<double>()>& pass) {
  c.timeCustom([&] {
    std::optional<double> seconds = pass();
    if (perf::options().smoke) {
      return 0.0;
    }
    for (int attempt = 1; attempt < 20 && !seconds; ++attempt) {
      seconds = pass();
    }
    perf::skipUnless(seconds.has_value(),
                     "needs a stream that stays busy, but its kernel ended before the calls did, "
                     "as it does with blocking launches or under a tool");
    return seconds.value_or(0);
  });
}

}  // namespace calls
