// Measures the time that the host spends in each event call, from hipEventCreate to
// hipEventDestroy.
//
// A figure is for one call: where a sample makes several, its time is divided by their number.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include <unistd.h>

#include <cmath>

#include "../support/calls/call_cost.h"

namespace {

using perf::Case;
using perf::verifyThat;

constexpr size_t eventsPerBatch = 64;

calls::Batch<hipEvent_t> batchOf(std::function<void(hipEvent_t*)> create) {
  return {eventsPerBatch, std::move(create),
          [](hipEvent_t event) { HIPCHECK_LATER(hipEventDestroy(event)); }};
}

void createPlain(hipEvent_t* event) { HIPCHECK(hipEventCreate(event)); }

void recordAndWait(hipEvent_t event) {
  HIPCHECK(hipEventRecord(event, nullptr));
  HIPCHECK(hipEventSynchronize(event));
}

void create(Case& c) {
  auto events = batchOf(createPlain);
  calls::timeMaking(c, events, recordAndWait);
}

void createWithFlags(Case& c, unsigned flags) {
  auto events =
      batchOf([=](hipEvent_t* event) { HIPCHECK(hipEventCreateWithFlags(event, flags)); });
  calls::timeMaking(c, events, recordAndWait);
}

void destroy(Case& c) {
  auto events = batchOf(createPlain);
  calls::timeReleasing(c, events);
}

void record(Case& c, hipStream_t stream) {
  const perf::Event events[eventsPerBatch];
  const perf::Event endOfWarmUp;
  c.expect([&] { recordAndWait(endOfWarmUp); },
           [&] {
             for (const perf::Event& event : events) {
               verifyThat(perf::elapsedSeconds(endOfWarmUp, event) >= 0,
                          "an event still has its time from the warm-up");
             }
           });
  c.setOperationsPerCall(eventsPerBatch);
  c.timeCustom([&] {
    const double seconds = perf::secondsOf([&] {
      for (const perf::Event& event : events) {
        HIPCHECK(hipEventRecord(event, stream));
      }
    });
    HIPCHECK(hipStreamSynchronize(stream));
    return seconds;
  });
}

void synchronize(Case& c, unsigned flags) {
  const perf::Event event(flags);
  bool alwaysComplete = true;
  calls::verifyAtEnd(c, [&] { verifyThat(alwaysComplete, "the wait ended before the event"); });
  c.timeCustom([&] {
    HIPCHECK(hipEventRecord(event, nullptr));
    const double seconds = perf::secondsOf([&] { HIPCHECK(hipEventSynchronize(event)); });
    alwaysComplete = HIP_IS_READY(hipEventQuery(event)) && alwaysComplete;
    return seconds;
  });
}

void query(Case& c) {
  const perf::Event event;
  recordAndWait(event);
  bool ready = false;
  calls::timeAnswer(c, ready, false, true, [&] { ready = HIP_IS_READY(hipEventQuery(event)); });
}

void elapsedTime(Case& c) {
  constexpr unsigned pauseMicroseconds = 5000;
  const perf::Event start;
  const perf::Event stop;
  double pauseSeconds = 0;
  const double outerSeconds = perf::secondsOf([&] {
    recordAndWait(start);
    pauseSeconds = perf::secondsOf([] { usleep(pauseMicroseconds); });
    recordAndWait(stop);
  });
  float milliseconds = 0;
  // The margins allow for the device's clock differing from the host's. --smoke judges no time, and
  // only checks that the call gave an answer.
  const double leastSeconds = perf::smokeOr(0, 0.8 * pauseSeconds);
  const double mostSeconds = perf::smokeOr(HUGE_VAL, 1.2 * outerSeconds);
  c.expect([&] { milliseconds = -1; },
           [&] {
             const double seconds = milliseconds / 1e3;
             verifyThat(seconds >= leastSeconds && seconds < mostSeconds,
                        "the time between the events disagrees with the host's clock");
           });
  c.setBatch(calls::shortCallBatch);
  c.timeOnHost([&] { HIPCHECK(hipEventElapsedTime(&milliseconds, start, stop)); });
}

constexpr calls::Row rows[] = {
    {"hipEventCreate", "", create},
    {"hipEventCreateWithFlags", "default", [](Case& c) { createWithFlags(c, hipEventDefault); }},
    {"hipEventCreateWithFlags", "blocking-sync",
     [](Case& c) { createWithFlags(c, hipEventBlockingSync); }},
    {"hipEventCreateWithFlags", "disable-timing",
     [](Case& c) { createWithFlags(c, hipEventDisableTiming); }},
    {"hipEventDestroy", "", destroy},
    {"hipEventRecord", "null-stream", [](Case& c) { record(c, nullptr); }},
    {"hipEventRecord", "created-stream", [](Case& c) { record(c, perf::Stream()); }},
    {"hipEventSynchronize", "default", [](Case& c) { synchronize(c, hipEventDefault); }},
    {"hipEventSynchronize", "blocking-sync", [](Case& c) { synchronize(c, hipEventBlockingSync); }},
    {"hipEventQuery", "complete", query},
    {"hipEventElapsedTime", "", elapsedTime},
};

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) { calls::runAll(suite, rows); });
}
