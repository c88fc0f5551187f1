#include "perf/case.h"

#include <algorithm>

#include "core/limits.h"
#include "core/sampler.h"
#include "hip/event_timer.h"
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

// Enough calls for the two events not to matter. It depends on the size alone, not on a trial, so
// that every process measures the same thing.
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

}  // namespace

void Case::expect(Action poison, Action verify) {
  expectations_.push_back({std::move(poison), std::move(verify)});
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
  expect([&dst, pattern] { dst.poison(pattern); }, [&dst, pattern] { dst.check(pattern); });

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
  expect([&dst, content] { dst.poison(content); }, [&dst, content] { dst.check(content); });
  addTraffic(dst.bytes(), pathOf(dst.place(), {Memory::device, dst.place().device}), dst.bytes(),
             1);
}

void Case::setCold() {
  cold_ = true;
  addFlag("cold");
}

void Case::addCounter(const std::string& name, double value) {
  result_.counters.push_back({name, value});
}

void Case::addFlag(const std::string& flag) { result_.flags.push_back(flag); }

void Case::timeOnHost(const Action& call) {
  const size_t calls = repeats(callsPerSample_.value_or(1));
  measure(calls, [&] { return timeByHostClock(call, calls); });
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

void Case::timeOn(hipStream_t stream, const Action& enqueue) {
  const size_t calls =
      repeats(callsPerSample_.value_or(mayBlock_ || cold_ ? 1 : defaultBatch(result_.traffic)));
  EventTimer timer(stream, !mayBlock_);
  result_.timedByEvents = knowsEnqueue_ = true;
  measure(calls, [&] { return timer.time(enqueue, calls); });
  // Without a warm-up, the first batch, which is never gated, is a sample.
  if (!mayBlock_ && (!timer.gated() || result_.warmups == 0)) {
    addFlag("ungated");
  }
}

void Case::timeCustom(const std::function<double()>& pass, Timer timer) {
  result_.timedByEvents = timer == Timer::events;
  measure(1, [&] { return Timing{pass()}; });
}

void Case::timeCustomWithEnqueue(const std::function<Timing()>& pass) {
  knowsEnqueue_ = true;
  measure(1, pass);
}

void Case::timeAlso(const std::string& name, const Counts& counts, const Action& call) {
  Options ownCounts = options();
  ownCounts.warmups = ownCounts.iterations = std::nullopt;
  const SamplingPlan plan = planSampling(counts.warmups, counts.iterations, ownCounts);
  warmUp(plan, call);
  addCounter(name + "_ns",
             1e9 * sample(plan, 1, [&] { return timeByHostClock(call, 1); }).seconds.median);
}

void Case::measure(size_t calls, const std::function<Timing()>& pass) {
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
  // Waiting for the device is itself a first use of the runtime.
  if (!cold_) {
    HIPCHECK(hipDeviceSynchronize());
  }
  for (const Expectation& expectation : expectations_) {
    expectation.poison();
  }

  result_.batch = calls * operationsPerCall_;
  Samples samples = sample(plan, result_.batch, [&] {
    const Timing timing = pass();
    return Timing{timing.seconds / workShare_, timing.enqueueSeconds};
  });
  HIPCHECK(hipDeviceSynchronize());
  for (const Expectation& expectation : expectations_) {
    expectation.verify();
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
