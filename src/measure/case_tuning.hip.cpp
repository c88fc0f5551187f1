#include "perf/case_tuning.h"

#include "measure/limits.h"
#include "measure/sampler.h"
#include "measure/slices.h"
#include "measure/timing_audit.h"
#include "perf/device.h"
#include "perf/workload.h"
#include "timer.h"

namespace perf {
namespace {

Timing timeByHostClock(const Action& call, size_t calls) {
  return {secondsOf([&] {
    for (size_t made = 0; made < calls; ++made) {
      call();
    }
  })};
}

// Takes the samples in turns with the partner process where that is possible, and else alone.
Samples takeSamples(const SamplingPlan& plan, bool cold, const std::function<Timing()>& pass,
                    Result& result) {
  if (Partner* partner = Partner::current(); partner != nullptr && plan.timed) {
    // A case's own count of samples does not apply, because it may be too small to slice.
    const SlicePlan slices{plan.budgetSeconds, options().iterations, result.batch, pass,
                           [] { HIPCHECK(hipDeviceSynchronize()); }};
    if (cold || partner->caseHasThreads()) {
      result.pairing.alone = cold ? "cold" : "threads";
    } else if (std::optional<Samples> samples = sampleInTurns(*partner, slices, result.pairing)) {
      return *std::move(samples);
    }
  }
  return sample(plan, result.batch, pass);
}

}  // namespace

void CaseTuning::addTraffic(size_t bytes, Path path, size_t workingSetBytes, double limitFactor) {
  Traffic& traffic = result_.traffic;
  traffic.path = traffic.bytes == 0 || traffic.path == path ? path : Path::other;
  traffic.bytes += bytes;
  traffic.workingSetBytes += workingSetBytes;
  traffic.limitFactor = limitFactor;
}

void CaseTuning::setCold() {
  cold_ = true;
  addFlag("cold");
}

void CaseTuning::addCounter(const std::string& name, double value) {
  result_.add(metricByName(name, value));
}

void CaseTuning::addFlag(const std::string& flag) { result_.flags.push_back(flag); }

void CaseTuning::measureOnHost(const Action& call) {
  const size_t calls = repeats(callsPerSample_.value_or(1));
  measure(
      calls, [&] { return timeByHostClock(call, calls); }, true);
}

void CaseTuning::timeBlockingCopy(const Action& copy) {
  if (!mayReturnEarly_) {
    measureOnHost(copy);
    return;
  }
  measureOnHost([&] {
    copy();
    HIPCHECK(hipStreamSynchronize(nullptr));
  });
}

void CaseTuning::timeCustom(const std::function<double()>& pass, Timer timer) {
  result_.timedByEvents = timer == Timer::events;
  measure(
      1, [&] { return Timing{pass()}; }, false);
}

void CaseTuning::timeCustomWithEnqueue(const std::function<Timing()>& pass) {
  knowsEnqueue_ = true;
  measure(1, pass, false);
}

void CaseTuning::timeAlso(const std::string& name, const Counts& counts, const Action& call) {
  Options ownCounts = options();
  ownCounts.warmups = ownCounts.iterations = std::nullopt;
  const SamplingPlan plan = planSampling(counts.warmups, counts.iterations, ownCounts);
  warmUp(plan, call);
  addCounter(name + "_ns",
             1e9 * sample(plan, 1, [&] { return timeByHostClock(call, 1); }).seconds.median);
}

void CaseTuning::poison() const {
  for (const Expectation& expectation : expectations_) {
    expectation.poison();
  }
}

void CaseTuning::measure(size_t calls, const std::function<Timing()>& pass, bool timesAllWork) {
  if (calls == 0 || operationsPerCall_ == 0 || !(workShare_ > 0)) {
    fail(
        "a sample would hold no work, so there is nothing to divide its time by. setBatch, "
        "setOperationsPerCall and setWorkShare each take a value above 0");
  }
  if (result_.seconds.count > 0) {
    fail("the case is timed twice");
  }
  SamplingPlan plan = planSampling(counts_.warmups, counts_.iterations, options());
  if (cold_) {
    plan.warmups = 0;
    plan.iterations = 1;
  }
  result_.warmups = warmUp(
      plan, warmUp_ ? warmUp_ : [&] { pass(); });
  // A cold case does not wait for the device here, because that wait would itself be the first use
  // of the runtime.
  if (!cold_) {
    HIPCHECK(hipDeviceSynchronize());
  }
  poison();

  // A case without bytes claims no bandwidth, and may time only the enqueue on purpose.
  std::optional<TimingAudit> audit;
  if (timesAllWork && plan.timed && !cold_ && result_.traffic.bytes > 0 &&
      destination_ != nullptr && destination_->bytes() > 0) {
    audit.emplace(*destination_, expected_);
  }

  result_.batch = calls * operationsPerCall_;
  size_t passes = 0;
  const auto auditedPass = [&] {
    if (poisonsTwice_ && ++passes == 2) {
      HIPCHECK(hipDeviceSynchronize());
      poison();
    }
    if (audit) {
      audit->beforePass();
    }
    const Timing timing = pass();
    if (audit) {
      audit->afterPass();
    }
    return Timing{timing.seconds / workShare_, timing.enqueueSeconds};
  };
  Samples samples = takeSamples(plan, cold_, auditedPass, result_);
  HIPCHECK(hipDeviceSynchronize());
  if (audit) {
    audit->failIfOnlyTheFirstPassWorked();
  }
  for (const Expectation& expectation : expectations_) {
    expectation.verify();
  }
  if (audit) {
    audit->failIfTheWorkCameLate(result_.timedByEvents);
  }
  if (plan.timed && samples.seconds.median == 0) {
    fail("the work is too short for the clock");
  }

  result_.seconds = samples.seconds;
  result_.sampleSeconds = std::move(samples.thinnedSeconds);
  if (knowsEnqueue_) {
    result_.enqueueSeconds = samples.enqueueSeconds;
  }
  result_.verified = !expectations_.empty();
  if (!result_.verified) {
    addFlag("unverified");
  }
  compareWithLimit(result_, device());
  if (!cold_ && !isSteady(result_.seconds)) {
    addFlag("noisy");
  }
}

}  // namespace perf
