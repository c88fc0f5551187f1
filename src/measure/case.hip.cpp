#include "perf/case.h"

#include <algorithm>

#include "measure/event_timer.h"
#include "perf/capabilities.h"
#include "perf/workload.h"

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
  result_.add({name, value, unit, better});
}

void Case::timeOnHost(const Action& call) { measureOnHost(call); }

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

}  // namespace perf
