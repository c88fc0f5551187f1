// A kernel of one thread that runs for a set time. A host thread ends it, so no device clock is
// needed, and the moment of its end is known on the host's clock.
#pragma once

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <ctime>
#include <mutex>

#include "perf/perf.h"

namespace calls {

struct HoldFlags {
  volatile uint64_t released;
  volatile uint64_t finished;
};

static __global__ void holdingKernel(HoldFlags* flags, uint64_t ticket) {
  while (flags->released < ticket) {
  }
  flags->finished = ticket;
}

inline double secondsOn(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

class Hold : perf::NotCopied {
 public:
  explicit Hold(double seconds)
      : duration_(seconds), timer_(perf::startThread([this] { releaseEach(); })) {}

  ~Hold() {
    setTicket(stop);
    timer_.join();
  }

  // The last kernel must have ended. The time runs from before the launch, so that a launch which
  // blocks comes to an end too.
  void launch(hipStream_t stream) {
    setTicket(ticket_ + 1);
    // A runtime may keep a query's "not ready" as the last error, which the launch would report.
    static_cast<void>(hipGetLastError());
    HIP_LAUNCH(holdingKernel, 1, 1, stream, flags_.get(), ticket_);
  }

  // Fails the case unless the last kernel has run to its end.
  void verify() const {
    perf::verifyThat(flags_->finished == ticket_, "the long kernel did not run to its end");
  }

  // Returns the time since the last kernel was told to end.
  double secondsSinceRelease() const {
    const double now = CPerfCounter::Now();
    verify();
    return now - releasedAt_;
  }

  // Returns the CPU time of all the process's threads but the one that ends the kernels.
  double cpuSecondsOfOthers() {
    clockid_t timerClock{};
    pthread_getcpuclockid(timer_.native_handle(), &timerClock);
    const double timerSeconds = secondsOn(timerClock);
    return secondsOn(CLOCK_PROCESS_CPUTIME_ID) - timerSeconds;
  }

 private:
  static constexpr uint64_t stop = UINT64_MAX;

  void setTicket(uint64_t ticket) {
    {
      const std::lock_guard lock(mutex_);
      ticket_ = ticket;
    }
    changed_.notify_one();
  }

  void releaseEach() {
    std::unique_lock lock(mutex_);
    while (flags_->released != stop) {
      changed_.wait(lock, [&] { return ticket_ > flags_->released; });
      if (ticket_ != stop) {
        lock.unlock();
        std::this_thread::sleep_for(duration_);
        lock.lock();
      }
      releasedAt_ = CPerfCounter::Now();
      flags_->released = ticket_;
    }
  }

  const std::chrono::duration<double> duration_;
  const perf::Mapped<HoldFlags> flags_;
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t ticket_ = 0;
  std::atomic<double> releasedAt_ = 0;
  std::thread timer_;
};

}  // namespace calls
