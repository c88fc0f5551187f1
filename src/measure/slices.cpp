#include "measure/slices.h"

#include <sched.h>

#include <algorithm>
#include <cmath>

#include "perf/detail/not_copied.h"
#include "perf/detail/progress.h"
#include "timer.h"

namespace perf {
namespace {

constexpr double sliceSeconds = 0.0006;
// A slice starts with an untimed pass only if a pass is shorter than this. A longer one is hardly
// slowed by the switch between the processes, and repeating it would double its cost.
constexpr double longestPassToWarm = 0.002;
constexpr size_t leastSlicesToStopEarly = 5;
constexpr size_t mostSlices = 256;
constexpr size_t slicesForFixedCount = 16;
// Sampling stops once the ratio of the two sides has this standard error, because the ratio varies
// by more than that from one pair of processes to the next.
constexpr double preciseError = 0.005;

// Keeps the calling thread on one CPU. If it may not run there, the figures are only noisier.
class CpuPin : NotCopied {
 public:
  explicit CpuPin(int cpu)
      : pinned_(sched_getaffinity(0, sizeof before_, &before_) == 0 && CPU_ISSET(cpu, &before_)) {
    if (pinned_) {
      cpu_set_t one;
      CPU_ZERO(&one);
      CPU_SET(cpu, &one);
      sched_setaffinity(0, sizeof one, &one);
    }
  }
  ~CpuPin() {
    if (pinned_) {
      sched_setaffinity(0, sizeof before_, &before_);
    }
  }

 private:
  cpu_set_t before_;
  bool pinned_;
};

// The slices of one side.
class Slicer {
 public:
  explicit Slicer(const SlicePlan& plan) : plan_(plan), all_(plan.operations) {}

  // The side that leads decides whether slices begin with an untimed pass. The other follows it,
  // so that both measure the same thing.
  SliceReport take(bool leads, bool warms) {
    const double sliceStart = CPerfCounter::Now();
    Timing timing = plan_.pass();
    warms = warms || (leads && CPerfCounter::Now() - sliceStart < longestPassToWarm);
    const double deadline = CPerfCounter::Now() + sliceSeconds;
    slice_.clear();
    if (!warms) {
      slice_.add(all_.add(timing));
    }
    while (plan_.iterations ? all_.count() < countAfterThisSlice()
                            : warms && (slice_.count() == 0 || CPerfCounter::Now() < deadline)) {
      slice_.add(all_.add(plan_.pass()));
      reportProgress();
    }
    plan_.drain();
    spentSeconds_ += CPerfCounter::Now() - sliceStart;
    medians_.push_back(slice_.summarize().median);
    return {medians_.back(), warms, hasEnough()};
  }

  // Says whether the ratio to the other side's slices is known well enough to stop early.
  bool isPreciseAgainst(const std::vector<double>& others) const {
    if (plan_.iterations || medians_.size() < leastSlicesToStopEarly) {
      return false;
    }
    std::vector<double> changes;
    for (size_t slice = 0; slice < medians_.size(); ++slice) {
      changes.push_back(others[slice] > 0 ? medians_[slice] / others[slice] : 0);
    }
    std::sort(changes.begin(), changes.end());
    // The distance of the quartiles, over the root of the count, is about the median's error.
    const size_t quarter = changes.size() / 4;
    const double spread = changes[changes.size() - 1 - quarter] - changes[quarter];
    return spread < preciseError * std::sqrt(changes.size()) * changes[changes.size() / 2];
  }

  Samples samples() { return all_.summarize(); }
  const std::vector<double>& medians() const { return medians_; }

 private:
  // A given count is spread evenly, so both sides reach it in the same slice.
  size_t countAfterThisSlice() const {
    return *plan_.iterations * (medians_.size() + 1) /
           std::min(*plan_.iterations, slicesForFixedCount);
  }

  bool hasEnough() const {
    if (plan_.iterations) {
      return all_.count() == plan_.iterations;
    }
    // A single slice will do only if it alone has taken twice the budget.
    const double budgetSeconds = plan_.budgetSeconds * (medians_.size() == 1 ? 2 : 1);
    return medians_.size() >= mostSlices || spentSeconds_ >= budgetSeconds;
  }

  const SlicePlan& plan_;
  PassTimes all_;
  SampleSet slice_;
  std::vector<double> medians_;
  double spentSeconds_ = 0;
};

}  // namespace

std::optional<Samples> sampleInTurns(Partner& partner, const SlicePlan& plan, Pairing& pairing) {
  const Partner::Meeting meeting = partner.meet();
  pairing.alone = meeting == Partner::Meeting::tooLarge ? "size" : "unmatched";
  const bool leads = meeting == Partner::Meeting::takeFirstSlice;
  if (!leads && meeting != Partner::Meeting::takeSecondSlice) {
    return std::nullopt;
  }
  const int cpu = leads ? sched_getcpu() : partner.report().cpu;
  if (!leads) {
    const CpuPin movesThere(cpu);
  }
  Slicer slicer(plan);
  std::vector<double> othersMedians;
  SliceReport own;
  do {
    const SliceReport other = partner.report();
    own = slicer.take(leads, leads ? own.warmed : other.warmed);
    own.cpu = cpu;
    if (!leads) {
      othersMedians.push_back(other.seconds);
      own.finishes = own.enough || other.enough || slicer.isPreciseAgainst(othersMedians);
    }
    // The thread is bound only while it sleeps. It then wakes on the shared CPU and stays there,
    // but a thread that a pass starts does not inherit the binding.
    const CpuPin whileAsleep(cpu);
    if (!partner.exchange(own) && !own.finishes) {
      return std::nullopt;
    }
  } while (!own.finishes && !partner.report().finishes);
  pairing = {slicer.medians(), leads, ""};
  return slicer.samples();
}

}  // namespace perf
