#include "timer.h"

#include <cmath>
#include <ctime>

#include "perf/detail/spans.h"
#include "perf/detail/text.h"
#include "perf/errors.h"

namespace {

// std::chrono::steady_clock reads the same clock, but would add a call to every timed span.
int64_t monotonicNanoseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

thread_local perf::SpanObserver* spanObserver = nullptr;

}  // namespace

void perf::observeSpans(SpanObserver* observer) { spanObserver = observer; }

void CPerfCounter::Reset() { *this = {}; }

void CPerfCounter::Start() {
  if (spanObserver != nullptr && !running_) {
    spanObserver->spanOpens();
  }
  running_ = true;
  startNanoseconds_ = monotonicNanoseconds();
}

void CPerfCounter::Stop() {
  const int64_t stopNanoseconds = monotonicNanoseconds();
  if (running_) {
    totalNanoseconds_ += stopNanoseconds - startNanoseconds_;
    if (spanObserver != nullptr) {
      spanObserver->spanClosed(startNanoseconds_, stopNanoseconds);
    }
  }
  running_ = false;
}

double CPerfCounter::GetElapsedTime() const { return static_cast<double>(totalNanoseconds_) / 1e9; }

double CPerfCounter::Now() { return static_cast<double>(monotonicNanoseconds()) / 1e9; }

double perf::checkedDuration(double seconds) {
  if (!std::isfinite(seconds) || seconds < 0) {
    throw Failure(format("the clock gave %g s, which is no duration", seconds));
  }
  return seconds;
}
