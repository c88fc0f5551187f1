// Measures where the time of a kernel launch goes: the first launch, the call on the host, the time
// on the device, the round trip, graphs and throughput. Every figure is for one launch. The
// kernel is empty, except in the last cases, which time busy kernels and small jobs.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <deque>

#include "../support/calls/busy_streams.h"
#include "../support/calls/jobs.h"
#include "../support/calls/launch_latency.h"
#include "perf/graph.h"
#include "perf/perf.h"
#include "perf/team.h"

namespace {

using calls::addTail;
using calls::countsForTail;
using calls::Launcher;
using calls::measureEnqueue;
using calls::measureRoundTrip;
using calls::Wait;

// A burst is small enough to fit in a runtime's queue, so that no launch waits for room.
constexpr size_t launchesPerBurst = 256;
constexpr size_t launchesPerGatedBatch = 64;
constexpr size_t launchesPerThroughputPass = 2048;
constexpr size_t threadsOnEachGpu = 4;

constexpr Wait waits[] = {
    {"spin-on-stream", hipEventDisableTiming,
     [](hipStream_t stream, hipEvent_t /*event*/) {
       while (!HIP_IS_READY(hipStreamQuery(stream))) {
       }
     }},
    {"spin-on-event", hipEventDisableTiming,
     [](hipStream_t stream, hipEvent_t event) {
       HIPCHECK(hipEventRecord(event, stream));
       while (!HIP_IS_READY(hipEventQuery(event))) {
       }
     }},
    calls::streamSynchronize,
    {"blocking-event", perf::platform::sleepingEventFlags,
     [](hipStream_t stream, hipEvent_t event) {
       HIPCHECK(hipEventRecord(event, stream));
       HIPCHECK(hipEventSynchronize(event));
     }},
};

void addRate(perf::Case& c) {
  c.addMetric("launches_per_second", 1 / c.result().seconds.median, "1/s", perf::Better::higher);
}

__global__ void firstKernel(int* ran) { *ran = 1; }

// Times the process's first launch. The kernel writes to host memory, because clearing device
// memory for it would itself be an earlier launch.
void measureFirst(perf::Case& c) {
  const perf::Mapped<int> ran;
  const perf::Stream stream(hipStreamNonBlocking);
  double callSeconds = 0;
  c.setCold();
  c.expect([&] { *ran = 0; }, [&] { perf::verifyThat(*ran == 1, "the kernel did not run"); });
  c.timeOnHost([&] {
    callSeconds = perf::secondsOf([&] { HIP_LAUNCH(firstKernel, 1, 1, stream, ran.get()); });
    HIPCHECK(hipStreamSynchronize(stream));
  });
  c.addMetric("launch_call_us", callSeconds * 1e6, "us", perf::Better::lower);
}

void timeOnDevice(perf::Case& c, size_t launchesPerSample) {
  Launcher launcher;
  launcher.verifyIn(c);
  c.setBatch(launchesPerSample);
  c.timeOn(launcher.stream(), [&] { launcher.launch(); });
}

void measureAloneOnDevice(perf::Case& c) {
  c.setCounts(countsForTail);
  timeOnDevice(c, 1);
  addTail(c);
}

void measureBatchedOnDevice(perf::Case& c) {
  timeOnDevice(c, launchesPerGatedBatch);
  addRate(c);
}

void measureGraph(perf::Case& c, size_t nodes) {
  Launcher launcher;
  const perf::Graph graph(launcher.stream(), [&] { launcher.launchChain(nodes); });
  const perf::ExecutableGraph executable(graph);
  launcher.verifyIn(c);
  c.setOperationsPerCall(nodes);
  c.timeOnHost([&] {
    launcher.expectChainReplay();
    HIPCHECK(hipGraphLaunch(executable, launcher.stream()));
    HIPCHECK(hipStreamSynchronize(launcher.stream()));
  });
  addRate(c);
}

void measureStreams(perf::Case& c, size_t streams) {
  std::vector<Launcher> launchers(streams);
  for (Launcher& launcher : launchers) {
    launcher.verifyIn(c);
  }
  const size_t rounds = perf::repeats(launchesPerThroughputPass / streams);
  c.setOperationsPerCall(rounds * streams);
  c.timeOnHost([&] {
    for (size_t round = 0; round < rounds; ++round) {
      for (Launcher& launcher : launchers) {
        launcher.launch();
      }
    }
    HIPCHECK(hipDeviceSynchronize());
  });
  addRate(c);
}

void measureThreads(perf::Case& c, size_t threadsPerGpu, size_t gpus) {
  const size_t threads = threadsPerGpu * gpus;
  std::deque<Launcher> launchers;
  while (launchers.size() < threads) {
    const int device = calls::gpuOfMember(launchers.size(), gpus);
    const perf::DeviceScope scope(device);
    launchers.emplace_back(device).verifyIn(c);
  }
  perf::Team team(threads);
  calls::spreadOverGpus(team, gpus);

  const size_t launchesEach = perf::repeats(launchesPerThroughputPass / threadsPerGpu);
  const std::function<void(size_t)> launchAndWait = [&](size_t member) {
    for (size_t made = 0; made < launchesEach; ++made) {
      launchers[member].launch();
    }
    HIPCHECK(hipStreamSynchronize(launchers[member].stream()));
  };
  c.setOperationsPerCall(launchesEach * threads);
  c.timeOnHost([&] { team.run(launchAndWait); });
  addRate(c);
}

perf::Name nameOf(const char* part, const char* variant = "") {
  return {"launch", perf::axis("part", part), perf::axis("variant", variant)};
}

// Returns a name such as "launch/graph/nodes/100".
perf::Name nameOf(const char* part, const std::string& counted, size_t count) {
  return nameOf(part).then({perf::axis(counted, count).as(counted + "/{}")}).smokeIf(count > 1);
}

size_t allGpus() {
  perf::skipUnless(perf::deviceCount() > 1, "needs two GPUs");
  return perf::deviceCount();
}

void declareManyGpus(perf::Suite& suite) {
  const size_t threads = perf::repeats(threadsOnEachGpu);
  suite.run(nameOf("throughput", "all-gpus").quickIf(false),
            [&](perf::Case& c) { measureThreads(c, threads, allGpus()); });
  suite.run(nameOf("jobs", "one-gpu").quickIf(false),
            [&](perf::Case& c) { calls::measureJobs(c, threads, 1); });
  suite.run(nameOf("jobs", "all-gpus").quickIf(false),
            [&](perf::Case& c) { calls::measureJobs(c, threads, allGpus()); });
}

void declareBusyKernels(perf::Suite& suite) {
  for (const size_t streams : {1, 2, 16, 128, 1024}) {
    suite.run(nameOf("busy", "streams", streams).quickIf(streams == 16),
              [&](perf::Case& c) { calls::measureBusyStreams(c, streams); });
  }
  for (const bool blocking : {true, false}) {
    for (const unsigned steps : {0, 128, 256, 512}) {
      const perf::Name name = nameOf("after-null-copy", blocking ? "blocking" : "non-blocking")
                                  .then({perf::axis("steps", steps).as("steps/{}")});
      suite.run(name.quickIf(blocking && steps == 0), [&](perf::Case& c) {
        calls::measureAfterNullCopy(c, blocking ? hipStreamDefault : hipStreamNonBlocking, steps);
      });
    }
  }
}

void declare(perf::Suite& suite) {
  suite.run(nameOf("first"), measureFirst);
  suite.run(nameOf("enqueue", "idle"), [](perf::Case& c) { measureEnqueue(c, 1); });
  suite.run(nameOf("enqueue", "back-to-back"),
            [](perf::Case& c) { measureEnqueue(c, launchesPerBurst); });
  suite.run(nameOf("device", "alone"), measureAloneOnDevice);
  suite.run(nameOf("device", "batched"), measureBatchedOnDevice);
  for (const Wait& wait : waits) {
    suite.run(nameOf("round-trip", wait.name), [&](perf::Case& c) { measureRoundTrip(c, wait); });
  }
  for (const size_t nodes : {1, 10, 100, 1000}) {
    suite.run(nameOf("graph", "nodes", nodes).quickIf(nodes == 100),
              [&](perf::Case& c) { measureGraph(c, nodes); });
  }
  for (const size_t streams : {1, 2, 4, 8, 16, 32, 64}) {
    suite.run(nameOf("throughput", "streams", streams).quickIf(streams == 1 || streams == 8),
              [&](perf::Case& c) { measureStreams(c, streams); });
  }
  for (const size_t threads : {2, 4, 8}) {
    suite.run(nameOf("throughput", "threads", threads).quickIf(threads == 2),
              [&](perf::Case& c) { measureThreads(c, threads, 1); });
  }
  declareManyGpus(suite);
  declareBusyKernels(suite);
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite(declare);
}
