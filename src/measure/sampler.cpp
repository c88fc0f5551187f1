#include "measure/sampler.h"

#include <algorithm>

#include "perf/detail/progress.h"
#include "perf/detail/text.h"
#include "perf/errors.h"
#include "timer.h"

namespace perf {
namespace {

constexpr double defaultBudgetSeconds = 0.25;
constexpr double quickBudgetSeconds = 0.02;
constexpr double steadyUncertainty = 0.01;
constexpr double noisyUncertainty = 0.1;
constexpr double pauseSeconds = 1e-3;
// The warm-up takes at most this share of the budget, and the sampling at least this share.
constexpr double settlingShare = 0.1;
constexpr size_t maxDefaultWarmups = 100;
constexpr size_t minSamplesToStop = 10;
constexpr size_t maxReportedSamples = 128;

// Measures how much of its time budget a case has spent.
class BudgetClock {
 public:
  // Fails the case if the clock has stepped back, which would stretch the budget by as much.
  double seconds() {
    const double now = CPerfCounter::Now() - startSeconds_;
    if (now < lastSeconds_) {
      throw Failure(format("the clock stepped back by %g s", lastSeconds_ - now));
    }
    return lastSeconds_ = now;
  }

 private:
  double startSeconds_ = CPerfCounter::Now();
  double lastSeconds_ = 0;
};

double perOperation(double seconds, size_t operations) {
  return checkedDuration(seconds) / static_cast<double>(operations);
}

}  // namespace

SamplingPlan planSampling(std::optional<size_t> ownWarmups, std::optional<size_t> ownIterations,
                          const Options& options) {
  if (options.smoke) {
    // The self-test keeps one warm-up pass, because that is part of the real code path: the poison
    // is written after it, and the gate is used only from the second batch on.
    SamplingPlan once{options.warmups.value_or(std::min<size_t>(ownWarmups.value_or(1), 1)),
                      options.iterations.value_or(1)};
    once.timed = false;
    return once;
  }
  const bool budgetChosen = options.quick || options.maxSeconds;
  SamplingPlan plan;
  plan.warmups = options.warmups ? options.warmups : ownWarmups;
  plan.iterations = options.iterations ? options.iterations : ownIterations;
  plan.budgetSeconds =
      options.maxSeconds.value_or(options.quick ? quickBudgetSeconds : defaultBudgetSeconds);
  plan.budgetEndsWarmups = !options.warmups && (!ownWarmups || budgetChosen);
  plan.budgetEndsIterations = !options.iterations && (!ownIterations || budgetChosen);
  return plan;
}

bool isSteady(const Summary& summary) {
  return summary.count >= samplesForInterval && summary.uncertainty() <= steadyUncertainty;
}

// Nothing confirms a single sample, so it must be long beside a pause of the host.
bool isNoisy(const Summary& summary, double operations) {
  return summary.count == 1 ? summary.median * operations < pauseSeconds / noisyUncertainty
                            : summary.uncertainty() > noisyUncertainty;
}

double PassTimes::add(const Timing& timing) {
  const double seconds = perOperation(timing.seconds, operations_);
  seconds_.add(seconds);
  enqueueSeconds_.add(perOperation(timing.enqueueSeconds, operations_));
  return seconds;
}

bool PassTimes::areSteady() { return isSteady(seconds_.summarize()); }

Samples PassTimes::summarize() {
  return {seconds_.summarize(), seconds_.thinned(maxReportedSamples),
          enqueueSeconds_.summarize().median};
}

size_t warmUp(const SamplingPlan& plan, const std::function<void()>& pass) {
  BudgetClock spent;
  size_t passes = 0;
  while (passes < plan.warmups.value_or(maxDefaultWarmups)) {
    pass();
    ++passes;
    reportProgress();
    if (plan.budgetEndsWarmups && spent.seconds() >= settlingShare * plan.budgetSeconds) {
      break;
    }
  }
  return passes;
}

Samples sample(const SamplingPlan& plan, size_t operations, const std::function<Timing()>& pass) {
  if (!plan.timed) {
    Samples blank{};
    blank.seconds.count = warmUp({plan.iterations, std::nullopt}, [&] { pass(); });
    return blank;
  }
  PassTimes times(operations);
  size_t nextSteadinessTest = minSamplesToStop;
  BudgetClock spent;
  while (times.count() != plan.iterations) {
    times.add(pass());
    reportProgress();
    const double spentShare = spent.seconds() / plan.budgetSeconds;
    if (plan.budgetEndsIterations && spentShare >= 1) {
      break;
    }
    // Testing for steadiness sorts the samples, so it is done less often as they grow in number.
    if (!plan.iterations && spentShare >= settlingShare && times.count() >= nextSteadinessTest) {
      nextSteadinessTest = times.count() * 3 / 2;
      if (times.areSteady()) {
        break;
      }
    }
  }
  return times.summarize();
}

}  // namespace perf
