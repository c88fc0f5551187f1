#include "perf/case.h"

#include <algorithm>

#include "measure/bandwidth_limit.h"
#include "measure/event_timer.h"
#include "measure/probes.h"
#include "measure/sampler.h"
#include "measure/slices.h"
#include "measure/timing_audit.h"
#include "perf/capabilities.h"
#include "perf/device.h"
#include "perf/workload.h"
#include "timer.h"

namespace perf {
namespace {

Path pathOf(const Place& dst, const Place& src) {
  if (dst.memory == Memory::managed || src.memory == Memory::managed) {
    return Path::other;
  }
  if (isHostMemory(dst.memory) != isHostMemory(src.memory)) {
    return Path::link;
  }
  if (isHostMemory(dst.memory)) {
    return Path::hostMemory;
  }
  return dst.device == src.device ? Path::deviceMemory : Path::other;
}

// Returns enough calls for the cost of the two events not to matter. It depends on the size alone,
// not on a trial, so that every process measures the same thing.
size_t defaultBatch(const Traffic& traffic) {
  const size_t maxCalls = gpuOrCpu(64, 4);
  const size_t batchBytes = gpuOrCpu(traffic.path == Path::deviceMemory ? 8_GiB : 64_MiB, 1_MiB);
  return std::clamp<size_t>(batchBytes / std::max<size_t>(traffic.bytes, 1), 1, maxCalls);
}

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

void Case::expect(Action poison, Action verify) {
  if (result_.seconds.count > 0) {
    fail(
        "expectCopy, expectFill or expect was called after the timing call, so nothing was "
        "verified. Say what the work must leave behind first, and time it last");
  }
  expectations_.push_back({std::move(poison), std::move(verify)});
}

void Case::expectContent(const Data& dst, const Content& content) {
  expect([&dst, content] { dst.poison(content); }, [&dst, content] { dst.check(content); });
  destination_ = dynamic_cast<const Region*>(&dst);
  expected_ = content;
}

void Case::addTraffic(size_t bytes, Path path, size_t workingSetBytes, double limitFactor) {
  Traffic& traffic = result_.traffic;
  traffic.path = traffic.bytes == 0 || traffic.path == path ? path : Path::other;
  traffic.bytes += bytes;
  traffic.workingSetBytes += workingSetBytes;
  traffic.limitFactor = limitFactor;
}

void Case::expectCopy(const Data& dst, const Data& src) {
  const Content pattern = Content::newPattern();
  src.fill(pattern);
  expectContent(dst, pattern);

  const Memory from = src.place().memory;
  const Memory to = dst.place().memory;
  const Path path = pathOf(dst.place(), src.place());
  addTraffic(dst.bytes(), path, dst.bytes() + src.bytes(), path == Path::deviceMemory ? 0.5 : 1);
  const bool staged = from == Memory::pageable || to == Memory::pageable;
  const bool offDevice = from <= Memory::managed && to <= Memory::managed;
  mayBlock_ = mayBlock_ || staged || path == Path::hostMemory ||
              (offDevice && platform::managedCopiesMayBlock);
  mayReturnEarly_ = mayReturnEarly_ || (!isHostMemory(to) && (staged || !isHostMemory(from)));
}

void Case::expectFill(const Data& dst, const Content& content) {
  expectContent(dst, content);
  addTraffic(dst.bytes(), pathOf(dst.place(), {Memory::device, dst.place().device}), dst.bytes(),
             1);
}

void Case::addMetric(const std::string& name, double value, const std::string& unit,
                     Better better) {
  result_.metrics.push_back({name, value, unit, better});
}

void Case::setCold() {
  cold_ = true;
  addFlag("cold");
}

void Case::timeOn(hipStream_t stream, const Action& enqueue) {
  const size_t calls =
      repeats(callsPerSample_.value_or(mayBlock_ || cold_ ? 1 : defaultBatch(result_.traffic)));
  EventTimer timer(stream, calls, !mayBlock_);
  result_.timedByEvents = knowsEnqueue_ = true;
  measure(
      calls, [&] { return timer.time(enqueue); }, true);
  result_.batch = timer.calls() * operationsPerCall_;
  // The first batch never runs behind the gate. Without a warm-up, that batch is one of the
  // samples.
  if (!mayBlock_ && (!timer.gated() || result_.warmups == 0)) {
    addFlag("ungated");
  }
}

void Case::timeOnHost(const Action& call) {
  const size_t calls = repeats(callsPerSample_.value_or(1));
  measure(
      calls, [&] { return timeByHostClock(call, calls); }, true);
}

void Case::timeBlockingCopy(const Action& copy) {
  if (!mayReturnEarly_) {
    timeOnHost(copy);
    return;
  }
  timeOnHost([&] {
    copy();
    HIPCHECK(hipStreamSynchronize(nullptr));
  });
}

void Case::timeCustom(const std::function<double()>& pass, Timer timer) {
  result_.timedByEvents = timer == Timer::events;
  measure(
      1, [&] { return Timing{pass()}; }, false);
}

void Case::timeCustomWithEnqueue(const std::function<Timing()>& pass) {
  knowsEnqueue_ = true;
  measure(1, pass, false);
}

void Case::timeAlso(const std::string& name, const Counts& counts, const Action& call) {
  Options ownCounts = options();
  ownCounts.warmups = ownCounts.iterations = std::nullopt;
  const SamplingPlan plan = planSampling(counts.warmups, counts.iterations, ownCounts);
  warmUp(plan, call);
  const Samples samples = sample(plan, 1, [&] { return timeByHostClock(call, 1); });
  addMetric(name + "_ns", 1e9 * samples.seconds.median, "ns", Better::lower);
}

void Case::poison() const {
  for (const Expectation& expectation : expectations_) {
    expectation.poison();
  }
}

void Case::measure(size_t calls, const std::function<Timing()>& pass, bool timesAllWork) {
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
  Probes probes;
  const auto auditedPass = [&] {
    if (poisonsTwice_ && ++passes == 2) {
      HIPCHECK(hipDeviceSynchronize());
      poison();
    }
    if (audit) {
      audit->beforePass();
    }
    const Timing timing = probes.watch(pass);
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

  const Costs costs = probes.finish();
  result_.costs = {costs.driverCalls / workShare_, costs.pageFaults / workShare_,
                   costs.sleeps / workShare_, costs.waitShare};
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
  if (!cold_ && isNoisy(result_.seconds, static_cast<double>(result_.batch) * workShare_)) {
    addFlag("noisy");
  }
}

}  // namespace perf
