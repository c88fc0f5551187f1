#include "measure/probes.h"

#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>
#include <cstdlib>
#include <fstream>

#include "run/process_state.h"

namespace perf {
namespace {

constexpr size_t mostLoggedSpans = 1'000'000;
constexpr double Costs::*countedCosts[] = {&Costs::driverCalls, &Costs::pageFaults, &Costs::sleeps};

thread_local Probes* probesOfThread = nullptr;

// These are of the whole process, because a runtime does some of its work on threads of its own.
Costs costsSince(const Costs& start) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return {static_cast<double>(hipperfProcessState->driverCalls.load()) - start.driverCalls,
          static_cast<double>(usage.ru_minflt + usage.ru_majflt) - start.pageFaults,
          static_cast<double>(usage.ru_nvcsw) - start.sleeps};
}

}  // namespace

Probes::Probes() : logPath_(std::getenv("HIPPERF_SPANS")) {}

Timing Probes::watch(const std::function<Timing()>& pass) {
  ++passes_;
  const bool counts = (passes_ & (passes_ - 1)) == 0;
  if (!counts && logPath_ == nullptr) {
    return pass();
  }
  struct Watching : NotCopied {
    ~Watching() {
      observeSpans(probesOfThread = nullptr);
      isCounting_ = false;
    }
  } const untilThePassEnds{};
  spans_.clear();
  depth_ = 0;
  isCounting_ = counts;
  observeSpans(probesOfThread = this);
  const Costs before = counts ? costsSince({}) : Costs{};
  const Timing timing = pass();
  endPass(timing, counts ? costsSince(before) : Costs{});
  return timing;
}

void Probes::spanOpens() {
  if (depth_++ == 0) {
    TimedSpan& span = spans_.emplace_back();
    span.costs = isCounting() ? costsSince({}) : Costs{};
  }
}

void Probes::spanClosed(int64_t startNanoseconds, int64_t stopNanoseconds) {
  if (depth_ > 0 && --depth_ == 0) {
    TimedSpan& span = spans_.back();
    span = {startNanoseconds, stopNanoseconds, isCounting() ? costsSince(span.costs) : Costs{},
            span.waitSeconds};
  }
}

void Probes::addWait(double seconds) {
  if (probesOfThread != nullptr && probesOfThread->depth_ > 0) {
    probesOfThread->spans_.back().waitSeconds += seconds;
  }
}

void Probes::endPass(const Timing& timing, const Costs& ofWholePass) {
  spans_.resize(spans_.size() - (depth_ > 0 ? 1 : 0));
  // A pass may time several steps and report one of them.
  const auto reported = std::find_if(spans_.begin(), spans_.end(), [&](const TimedSpan& span) {
    return span.seconds() == timing.seconds;
  });
  if (reported != spans_.end()) {
    spans_ = {TimedSpan(*reported)};
  }
  // One that this thread's clock does not time is counted as a whole.
  Costs sum = spans_.empty() ? ofWholePass : Costs{};
  double seconds = 0;
  double waitSeconds = 0;
  for (const TimedSpan& span : spans_) {
    for (const auto cost : countedCosts) {
      sum.*cost += span.costs.*cost;
    }
    seconds += span.seconds();
    waitSeconds += span.waitSeconds;
    if (logPath_ != nullptr && log_.size() < 2 * mostLoggedSpans) {
      log_.insert(log_.end(), {span.startNanoseconds, span.stopNanoseconds});
    }
  }
  if (isCounting()) {
    sum.waitShare = seconds > 0 ? std::clamp(waitSeconds / seconds, 0.0, 1.0) : 0;
    counted_.push_back(sum);
  }
}

Costs Probes::finish() {
  if (logPath_ != nullptr) {
    std::ofstream(logPath_, std::ios::binary | std::ios::app)
        .write(reinterpret_cast<const char*>(log_.data()),
               static_cast<std::streamsize>(log_.size() * sizeof(int64_t)));
  }
  // Of two passes this takes the lesser, because a disturbance can only add to a count.
  const auto medianOf = [&](double Costs::*cost) {
    std::sort(counted_.begin(), counted_.end(),
              [&](const Costs& a, const Costs& b) { return a.*cost < b.*cost; });
    return counted_.at((counted_.size() - 1) / 2).*cost;
  };
  return {medianOf(&Costs::driverCalls), medianOf(&Costs::pageFaults), medianOf(&Costs::sleeps),
          medianOf(&Costs::waitShare)};
}

}  // namespace perf

// The runtimes talk to their drivers through ioctl. The loader prefers a program's own definition
// to that of the C library, so this one sees their calls. A program that has one too keeps its own.
extern "C" __attribute__((weak)) int ioctl(int file, unsigned long request, ...) noexcept {
  static const auto next =
      reinterpret_cast<int (*)(int, unsigned long, ...)>(dlsym(RTLD_NEXT, "ioctl"));
  va_list arguments;
  va_start(arguments, request);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  hipperfProcessState->driverCalls.fetch_add(1, std::memory_order_relaxed);
  // A statically linked program has no next definition.
  return next != nullptr ? next(file, request, argument)
                         : static_cast<int>(syscall(SYS_ioctl, file, request, argument));
}
