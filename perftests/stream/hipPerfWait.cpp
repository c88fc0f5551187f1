// Measures each way to wait for a kernel, under each scheduling flag: the time from the kernel's
// end until the wait returns, and the CPU that the wait uses. It also measures the CPU use of an
// idle runtime, and events across many streams. It ends with the latency that sleeping costs.
//
// The kernel runs until another thread tells it to end, which gives the moment of its end on the
// host's clock. `cpu_percent` is the share of one core that the process used during the waits, and
// `slept_percent` is the share of the waits in which the thread went to sleep.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <sys/resource.h>

#include "../support/calls/baton.h"
#include "../support/calls/hold.h"

namespace {

// This is long enough for a runtime that spins for a while before it sleeps.
constexpr double kernelSeconds = perf::gpuOrCpu(2e-3, 2e-4);

constexpr std::pair<const char*, unsigned> schedules[] = {
    {"auto", hipDeviceScheduleAuto},
    {"spin", hipDeviceScheduleSpin},
    {"yield", hipDeviceScheduleYield},
    {"blocking", hipDeviceScheduleBlockingSync}};

// Sets the device's scheduling flag, and restores it at the end of the case.
class Schedule : perf::NotCopied {
 public:
  explicit Schedule(unsigned flag) {
    HIPCHECK(hipGetDeviceFlags(&previous_));
    previous_ &= hipDeviceScheduleMask;
    const hipError_t error = hipSetDeviceFlags(flag);
    perf::skipUnless(error != hipErrorSetOnActiveProcess,
                     "needs a runtime that takes hipSetDeviceFlags after it has started");
    perf::checkHip(error, "hipSetDeviceFlags", __FILE__, __LINE__);
  }
  ~Schedule() { HIPCHECK_LATER(hipSetDeviceFlags(previous_)); }

 private:
  unsigned previous_ = 0;
};

struct Way {
  const char* name;
  unsigned eventFlags;
  void (*untilDone)(hipStream_t, hipEvent_t);
};

void waitForEvent(hipStream_t stream, hipEvent_t event) {
  HIPCHECK(hipEventRecord(event, stream));
  HIPCHECK(hipEventSynchronize(event));
}

constexpr Way ways[] = {
    {"hipStreamSynchronize", hipEventDisableTiming,
     [](hipStream_t stream, hipEvent_t) { HIPCHECK(hipStreamSynchronize(stream)); }},
    {"hipDeviceSynchronize", hipEventDisableTiming,
     [](hipStream_t, hipEvent_t) { HIPCHECK(hipDeviceSynchronize()); }},
    {"hipEventSynchronize", hipEventDisableTiming, waitForEvent},
    {"blocking-event", perf::platform::sleepingEventFlags, waitForEvent},
    {"hipStreamQuery", hipEventDisableTiming,
     [](hipStream_t stream, hipEvent_t) {
       while (!HIP_IS_READY(hipStreamQuery(stream))) {
       }
     }},
    {"hipEventQuery", hipEventDisableTiming,
     [](hipStream_t stream, hipEvent_t event) {
       HIPCHECK(hipEventRecord(event, stream));
       while (!HIP_IS_READY(hipEventQuery(event))) {
       }
     }},
};

// Counts the times that this thread has gone to sleep. Losing the CPU to another does not count.
long sleepsSoFar() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

void measureWakeUp(perf::Case& c, unsigned scheduleFlag, const Way& way) {
  const Schedule schedule(scheduleFlag);
  const perf::Stream stream(hipStreamNonBlocking);
  const perf::Event event(way.eventFlags);
  calls::Hold hold(kernelSeconds);
  double cpuSeconds = 0;
  double waitedSeconds = 0;
  double sleepingWaits = 0;
  double waits = 0;
  c.expect([&] { cpuSeconds = waitedSeconds = sleepingWaits = waits = 0; }, [&] { hold.verify(); });
  c.timeCustom([&] {
    hold.launch(stream);
    const long sleepsBefore = sleepsSoFar();
    CPerfCounter waiting;
    waiting.Start();
    const double cpuBefore = hold.cpuSecondsOfOthers();
    way.untilDone(stream, event);
    const double lateSeconds = hold.secondsSinceRelease();
    cpuSeconds += hold.cpuSecondsOfOthers() - cpuBefore;
    waiting.Stop();
    waitedSeconds += perf::checkedDuration(waiting.GetElapsedTime());
    sleepingWaits += sleepsSoFar() > sleepsBefore ? 1 : 0;
    ++waits;
    return lateSeconds;
  });
  c.addMetric("cpu_percent", 100 * cpuSeconds / waitedSeconds, "%", perf::Better::lower);
  c.addMetric("slept_percent", 100 * sleepingWaits / waits, "%");
}

// The figure is the CPU time that all threads use while the program sleeps after a kernel. That
// includes the sleep's own system call.
void measureIdle(perf::Case& c) {
  const std::chrono::duration<double> pause(perf::gpuOrCpu(20e-3, 1e-3));
  calls::Baton baton(c);
  c.timeCustom([&] {
    baton.pass(nullptr);
    HIPCHECK(hipDeviceSynchronize());
    const double before = calls::secondsOn(CLOCK_PROCESS_CPUTIME_ID);
    std::this_thread::sleep_for(pause);
    return calls::secondsOn(CLOCK_PROCESS_CPUTIME_ID) - before;
  });
  c.addMetric("cpu_percent", 100 * c.result().seconds.median / pause.count(), "%");
}

template <unsigned Flags>
struct Lane {
  perf::Stream stream{Flags};
  perf::Event event{hipEventDisableTiming};
};

// Each stream waits for the event of the one before it, and runs a kernel. The figure is for one
// hop.
void measureChain(perf::Case& c, size_t streams) {
  calls::Baton baton(c);
  const std::vector<Lane<hipStreamNonBlocking>> lanes(streams);
  const size_t hops = perf::repeats(std::max<size_t>(streams, perf::gpuOrCpu(100, 2)));
  c.setOperationsPerCall(hops);
  c.timeOnHost([&] {
    for (size_t hop = 0; hop < hops; ++hop) {
      const auto& lane = lanes[hop % streams];
      if (hop > 0) {
        HIPCHECK(hipStreamWaitEvent(lane.stream, lanes[(hop - 1) % streams].event, 0));
      }
      baton.pass(lane.stream);
      HIPCHECK(hipEventRecord(lane.event, lane.stream));
    }
    HIPCHECK(hipEventSynchronize(lanes[(hops - 1) % streams].event));
  });
}

// One kernel between two events, until a poll finds it done. The other streams have each been used
// once, and are idle. The null stream must look at them if they are blocking ones.
template <unsigned Flags, bool OnNullStream>
void measureBesideIdle(perf::Case& c, size_t streams) {
  calls::Baton baton(c);
  const std::vector<Lane<Flags>> idle(streams);
  for (const Lane<Flags>& lane : idle) {
    HIPCHECK(hipEventRecord(lane.event, lane.stream));
  }
  HIPCHECK(hipDeviceSynchronize());
  const perf::Stream own;
  const hipStream_t stream = OnNullStream ? nullptr : hipStream_t{own};
  const perf::Event start;
  const perf::Event stop;
  c.timeOnHost([&] {
    HIPCHECK(hipEventRecord(start, stream));
    baton.pass(stream);
    HIPCHECK(hipEventRecord(stop, stream));
    while (!HIP_IS_READY(hipEventQuery(stop))) {
    }
    // A runtime may keep "not ready" as the last error, which the next launch would report.
    static_cast<void>(hipGetLastError());
  });
}

constexpr std::pair<const char*, void (*)(perf::Case&, size_t)> eventUses[] = {
    {"chain", measureChain},
    {"own-beside-blocking", measureBesideIdle<hipStreamDefault, false>},
    {"own-beside-non-blocking", measureBesideIdle<hipStreamNonBlocking, false>},
    {"null-beside-blocking", measureBesideIdle<hipStreamDefault, true>},
    {"null-beside-non-blocking", measureBesideIdle<hipStreamNonBlocking, true>}};

perf::Advice adviceFrom(const std::vector<perf::Contender>& waits) {
  perf::Advice advice{
      "How much latency does a sleeping wait cost?",
      std::string(
          "A way sleeps if its thread went to sleep in most waits, and otherwise spins. The "
          "fastest way of each kind is shown. ") +
          perf::clearLeadRule,
      {"kind", "wait", "wake-up", "CPU"}};
  std::vector<perf::Contender> spinning;
  std::vector<perf::Contender> sleeping;
  for (const perf::Contender& wait : waits) {
    (wait.result.metric("slept_percent") > 50 ? sleeping : spinning).push_back(wait);
  }
  const auto addFastest = [&](const char* kind, const std::vector<perf::Contender>& among) {
    const auto& [way, result] = perf::fastestWay(among);
    advice.rows.push_back({kind, way, perf::formatSeconds(result.seconds.median),
                           perf::format("%.0f%%", result.metric("cpu_percent"))});
    return result;
  };
  if (!spinning.empty() && !sleeping.empty()) {
    const perf::Result spins = addFastest("spins", spinning);
    const perf::Result sleeps = addFastest("sleeps", sleeping);
    advice.answers = {perf::clearlyFaster(spins, sleeps)
                          ? "Sleeping adds " +
                                perf::formatSeconds(sleeps.seconds.median - spins.seconds.median) +
                                " to each wait."
                          : "The cost of sleeping is too close to call."};
  } else if (waits.size() > 1) {
    advice.answers = {sleeping.empty() ? "There is no answer, because none of these waits slept."
                                       : "There is no answer, because all of these waits slept."};
  }
  return advice;
}

void declare(perf::Suite& suite) {
  std::vector<perf::Contender> waits;
  for (const auto& [scheduleName, flag] : schedules) {
    for (const Way& way : ways) {
      const perf::Name name{"wake-up", perf::axis("schedule", scheduleName),
                            perf::axis("way", way.name)};
      const bool quick =
          &way == ways && (flag == hipDeviceScheduleAuto || flag == hipDeviceScheduleBlockingSync);
      const auto result = suite.run(
          name.quickIf(quick), [&, flag = flag](perf::Case& c) { measureWakeUp(c, flag, way); });
      if (result) {
        waits.push_back({std::string(scheduleName) + "/" + way.name, *result});
      }
    }
  }
  suite.run({"idle-cpu-time"}, measureIdle);
  for (const auto& [useName, measure] : eventUses) {
    for (const size_t streams : {1, 10, 100, 1000}) {
      const perf::Name name{"events", perf::axis("use", useName),
                            perf::axis("streams", streams).as("{}-streams")};
      const bool quick =
          streams == 100 && (measure == measureChain || measure == eventUses[3].second);
      suite.run(name.quickIf(quick).smokeIf(streams > 1),
                [&, measure = measure](perf::Case& c) { measure(c, streams); });
    }
  }
  suite.advise(adviceFrom(waits));
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite(declare);
}
