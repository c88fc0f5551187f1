// Measures where the time of a kernel launch goes: the first launch, the call on the host, the time
// on the device, the round trip, graphs and throughput. Every figure is for one launch. The
// kernel is empty, except in the last cases, which time busy kernels, small jobs, distinct kernels
// in turn, and a stream for which others wait.
//
// Kernels have one thread, and streams are non-blocking unless a case's name says otherwise. The
// cases `enqueue` and `round-trip` are in support/calls/launch_latency.h, because the doctor uses
// them too.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <array>
#include <deque>

#include "../support/calls/baton.h"
#include "../support/calls/call_cost.h"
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
constexpr unsigned mostDistinctKernels = 16;

void addRate(perf::Case& c) {
  c.addMetric("launches_per_second", 1 / c.result().seconds.median, "1/s", perf::Better::higher);
}

// --- One launch ---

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

// The ways in which a round trip waits for its kernel. The difference between `blocking-event` and
// `spin-on-event` is the price of freeing the CPU.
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

void timeOnDevice(perf::Case& c, size_t launchesPerSample) {
  Launcher launcher;
  launcher.verifyIn(c);
  c.setBatch(launchesPerSample);
  c.timeOn(launcher.stream(), [&] { launcher.launch(); });
}

// The figure includes the cost of the two events around the launch.
void measureAloneOnDevice(perf::Case& c) {
  c.setCounts(countsForTail);
  timeOnDevice(c, 1);
  addTail(c);
}

void measureBatchedOnDevice(perf::Case& c) {
  timeOnDevice(c, launchesPerGatedBatch);
  addRate(c);
}

// --- Many launches ---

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

// Returns the GPU of a team's member, when the members are dealt in turn to this many GPUs. Member
// 0 is the calling thread, and stays on the --gpu device.
int gpuOfMember(size_t member, size_t gpus) {
  return (perf::device().id + static_cast<int>(member % gpus)) % perf::deviceCount();
}

void spreadOverGpus(perf::Team& team, size_t gpus) {
  std::vector<int> devices;
  while (devices.size() < gpus) {
    devices.push_back(gpuOfMember(devices.size(), gpus));
  }
  team.run([&](size_t member) { HIPCHECK(hipSetDevice(devices[member % gpus])); });
}

// The time includes waking the threads. Compare it with one stream, on a machine that has a free
// CPU for each thread.
void measureThreads(perf::Case& c, size_t threadsPerGpu, size_t gpus) {
  const size_t threads = threadsPerGpu * gpus;
  std::deque<Launcher> launchers;
  while (launchers.size() < threads) {
    const int device = gpuOfMember(launchers.size(), gpus);
    const perf::DeviceScope scope(device);
    launchers.emplace_back(device).verifyIn(c);
  }
  perf::Team team(threads);
  spreadOverGpus(team, gpus);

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

// --- Small jobs ---
//
// Threads keep small jobs in flight, as a server does. A job copies a word to the device, runs a
// kernel on it and copies the answer back, between two events.

struct JobWords {
  __host__ __device__ unsigned rightAnswer() const { return 3 * question + 1; }

  unsigned question;
  unsigned answer;
};

__global__ void answerKernel(JobWords* words) { words->answer = words->rightAnswer(); }

// A stream with at most one job in flight. Construct and use it while its GPU is current. It is
// aligned so that the slots of two threads share no cache line.
class alignas(128) JobSlot {
 public:
  explicit JobSlot(int device)
      : host_({perf::Memory::pinned, device}, sizeof(JobWords)),
        device_({perf::Memory::device, device}, sizeof(JobWords)) {
    *host_.data<JobWords>() = {};
  }
  // A case that failed may have left a job in flight.
  ~JobSlot() { HIPCHECK_LATER(hipStreamSynchronize(stream_)); }

  void start() {
    auto* host = host_.data<JobWords>();
    auto* device = device_.data<JobWords>();
    ++host->question;
    HIPCHECK(hipEventRecord(begin_, stream_));
    HIPCHECK(hipMemcpyAsync(&device->question, &host->question, sizeof(unsigned),
                            hipMemcpyHostToDevice, stream_));
    HIP_LAUNCH(answerKernel, 1, 1, stream_, device);
    HIPCHECK(hipMemcpyAsync(&host->answer, &device->answer, sizeof(unsigned), hipMemcpyDeviceToHost,
                            stream_));
    HIPCHECK(hipEventRecord(end_, stream_));
    inFlight_ = true;
  }

  // Waits for the job in flight, if there is one, and checks it.
  void finish() {
    if (!inFlight_) {
      return;
    }
    inFlight_ = false;
    HIPCHECK(hipEventSynchronize(end_));
    const bool complete = HIP_IS_READY(hipEventQuery(begin_)) && HIP_IS_READY(hipEventQuery(end_));
    const auto* host = host_.data<JobWords>();
    allRight_ = allRight_ && complete && host->answer == host->rightAnswer();
  }

  bool allRight() const { return allRight_; }

 private:
  const perf::Allocation host_;
  const perf::Allocation device_;
  const perf::Stream stream_{hipStreamNonBlocking};
  const perf::Event begin_;
  const perf::Event end_;
  bool inFlight_ = false;
  bool allRight_ = true;
};

void measureJobs(perf::Case& c, size_t threadsPerGpu, size_t gpus) {
  const size_t slotsEach = perf::repeats(3);
  const size_t jobsEach = perf::repeats(perf::gpuOrCpu(96, 6));
  const size_t threads = threadsPerGpu * gpus;
  std::deque<JobSlot> slots;
  while (slots.size() < threads * slotsEach) {
    const int device = gpuOfMember(slots.size() / slotsEach, gpus);
    const perf::DeviceScope scope(device);
    slots.emplace_back(device);
  }
  perf::Team team(threads);
  spreadOverGpus(team, gpus);

  const std::function<void(size_t)> work = [&](size_t member) {
    for (size_t job = 0; job < jobsEach; ++job) {
      JobSlot& slot = slots[member * slotsEach + job % slotsEach];
      slot.finish();
      slot.start();
    }
    for (size_t slot = 0; slot < slotsEach; ++slot) {
      slots[member * slotsEach + slot].finish();
    }
  };
  // Each job asks a new question, so there is nothing to poison.
  calls::verifyAtEnd(c, [&] {
    for (const JobSlot& slot : slots) {
      perf::verifyThat(slot.allRight(), "a job ended without its answer");
    }
  });
  c.setOperationsPerCall(threads * jobsEach);
  c.timeOnHost([&] { team.run(work); });
  c.addMetric("jobs_per_second", 1 / c.result().seconds.median, "1/s", perf::Better::higher);
}

// --- Busy kernels ---

// Keeps a thread busy for a time in proportion to `steps`, since each step needs the last one's
// result. The length is not given as a time, because GPUs have no common clock that a kernel can
// read. The result is odd, so that no number of launches adds up to zero.
__host__ __device__ unsigned dependentSteps(unsigned steps) {
  unsigned value = steps;
  for (unsigned step = 0; step < steps; ++step) {
    value = (value ^ (value >> 15)) * 0x2C1B3C6DU + 1;
  }
  return value | 1;
}

__global__ void busyKernel(unsigned* total, unsigned steps) { *total += dependentSteps(steps); }

// Streams that each sum the results of their kernels in a word of their own.
class BusyStreams {
 public:
  BusyStreams(perf::Case& c, size_t count, unsigned flags, unsigned steps)
      : steps_(steps), totals_(perf::Memory::device, count * sizeof(unsigned)) {
    while (streams_.size() < count) {
      streams_.emplace_back(flags);
    }
    reset();
    c.expect([this] { reset(); }, [this] { verify(); });
  }

  // Launches this many kernels on every stream, dealing them out in turn.
  void launch(unsigned rounds) {
    for (unsigned round = 0; round < rounds; ++round) {
      for (size_t stream = 0; stream < streams_.size(); ++stream) {
        HIP_LAUNCH(busyKernel, 1, 1, streams_[stream], totals_.data<unsigned>() + stream, steps_);
      }
    }
    rounds_ += rounds;
  }

 private:
  void reset() {
    totals_.fill({});
    rounds_ = 0;
  }

  void verify() const {
    std::vector<unsigned> found(streams_.size());
    HIPCHECK(hipMemcpy(found.data(), totals_.data(), totals_.bytes(), hipMemcpyDeviceToHost));
    const unsigned expected = rounds_ * dependentSteps(steps_);
    for (size_t stream = 0; stream < found.size(); ++stream) {
      if (found[stream] != expected) {
        perf::failVerification("the kernels of stream %zu summed to %u, not %u", stream,
                               found[stream], expected);
      }
    }
  }

  const unsigned steps_;
  const perf::Buffer totals_;
  std::deque<perf::Stream> streams_;
  unsigned rounds_ = 0;
};

// With one stream the figure is the length of a kernel. With more, it falls as far as they overlap.
void measureBusyStreams(perf::Case& c, size_t count) {
  BusyStreams streams(c, count, hipStreamNonBlocking, perf::smokeOr(16, perf::gpuOrCpu(16384, 16)));
  const unsigned rounds = perf::repeats(perf::gpuOrCpu(10, 1));
  c.setOperationsPerCall(rounds * count);
  c.timeOnHost([&] {
    streams.launch(rounds);
    HIPCHECK(hipDeviceSynchronize());
  });
}

// A blocking stream must wait for the null stream's copy, and a runtime may go on paying for that
// in each later launch.
void measureAfterNullCopy(perf::Case& c, unsigned streamFlags, unsigned steps) {
  const perf::Buffer src(perf::Memory::pinned, 4_KiB);
  const perf::Buffer dst(perf::Memory::device, 4_KiB);
  BusyStreams stream(c, 1, streamFlags, steps);
  const unsigned launches = perf::repeats(perf::gpuOrCpu(256, 4));
  c.expectCopy(dst, src);
  c.setTraffic({});
  c.setOperationsPerCall(launches);
  c.timeOnHost([&] {
    HIPCHECK(hipMemcpyAsync(dst.data(), src.data(), src.bytes(), hipMemcpyHostToDevice, nullptr));
    stream.launch(launches);
    HIPCHECK(hipDeviceSynchronize());
  });
}

// --- Kernels as an application has them ---

// Each value of `Kind` gives a kernel with its own code. One that runs out of turn, or in place of
// another, leaves the counter behind for good.
template <unsigned Kind>
__global__ void distinctKernel(uint64_t* counter, uint64_t turn, unsigned kind) {
  if (*counter == turn && kind == Kind) {
    *counter = turn + 1;
  }
}

template <unsigned... Kinds>
auto distinctKernels(std::integer_sequence<unsigned, Kinds...> /*kinds*/) {
  return std::array{distinctKernel<Kinds>...};
}

// An application seldom launches one kernel twice in a row, which a runtime may have a shortcut
// for.
void measureDistinct(perf::Case& c, unsigned count) {
  const auto kernels = distinctKernels(std::make_integer_sequence<unsigned, mostDistinctKernels>());
  const perf::Stream stream(hipStreamNonBlocking);
  const perf::Allocation counter(perf::Memory::device, sizeof(uint64_t));
  calls::Baton baton(c, counter.data<uint64_t>());
  const unsigned launches = perf::smokeOr(count, launchesPerGatedBatch);
  c.setBatch(1);
  c.setOperationsPerCall(launches);
  c.timeOn(stream, [&] {
    for (unsigned made = 0; made < launches; ++made) {
      const auto nextKernel = kernels.at(made % count);
      HIP_LAUNCH(nextKernel, 1, 1, stream, counter.data<uint64_t>(), baton.takeTurn(),
                 made % count);
    }
  });
}

__global__ void consumerKernel(const uint64_t* counter, uint64_t least, unsigned* inOrder) {
  if (*counter >= least) {
    atomicAdd(inOrder, 1U);
  }
}

// Times a producer's kernels while other streams already wait for their end. The gate holds them
// back until the waits are queued. The difference from no waiter is what the waits cost it.
void measurePendingWaits(perf::Case& c, size_t waiters) {
  const perf::Stream producer(hipStreamNonBlocking);
  std::deque<perf::Stream> consumers;
  while (consumers.size() < waiters) {
    consumers.emplace_back(hipStreamNonBlocking);
  }
  const perf::Event produced(hipEventDisableTiming);
  const perf::Allocation counter(perf::Memory::device, sizeof(uint64_t));
  calls::Baton baton(c, counter.data<uint64_t>());
  const perf::Buffer inOrder(perf::Memory::device, sizeof(unsigned));
  unsigned consumed = 0;
  const auto reset = [&] {
    inOrder.fill({});
    consumed = 0;
  };
  c.expect(reset, [&] {
    unsigned found = 0;
    HIPCHECK(hipMemcpy(&found, inOrder.data(), sizeof found, hipMemcpyDeviceToHost));
    perf::verifyThat(found == consumed, "a kernel behind the wait ran too early, or not at all");
  });

  const size_t launches = perf::repeats(launchesPerGatedBatch);
  c.setBatch(1);
  c.setOperationsPerCall(launches);
  c.timeOn(producer, [&] {
    for (size_t made = 0; made < launches; ++made) {
      baton.pass(producer);
    }
    HIPCHECK(hipEventRecord(produced, producer));
    for (const perf::Stream& consumer : consumers) {
      HIPCHECK(hipStreamWaitEvent(consumer, produced, 0));
      HIP_LAUNCH(consumerKernel, 1, 1, consumer, counter.data<uint64_t>(), baton.turns(),
                 inOrder.data<unsigned>());
      ++consumed;
    }
  });
}

// --- The cases ---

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
            [&](perf::Case& c) { measureJobs(c, threads, 1); });
  suite.run(nameOf("jobs", "all-gpus").quickIf(false),
            [&](perf::Case& c) { measureJobs(c, threads, allGpus()); });
}

void declareBusyKernels(perf::Suite& suite) {
  for (const size_t streams : {1, 2, 16, 128, 1024}) {
    suite.run(nameOf("busy", "streams", streams).quickIf(streams == 16),
              [&](perf::Case& c) { measureBusyStreams(c, streams); });
  }
  for (const bool blocking : {true, false}) {
    for (const unsigned steps : {0, 128, 256, 512}) {
      const perf::Name name = nameOf("after-null-copy", blocking ? "blocking" : "non-blocking")
                                  .then({perf::axis("steps", steps).as("steps/{}")});
      suite.run(name.quickIf(blocking && steps == 0), [&](perf::Case& c) {
        measureAfterNullCopy(c, blocking ? hipStreamDefault : hipStreamNonBlocking, steps);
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
  for (const unsigned count : {1U, 2U, mostDistinctKernels}) {
    suite.run(nameOf("distinct", "kernels", count).quickIf(count == mostDistinctKernels),
              [&](perf::Case& c) { measureDistinct(c, count); });
  }
  for (const size_t waiters : {0, 1, 4}) {
    suite.run(nameOf("pending-wait", "waiters", waiters).quickIf(waiters == 1),
              [&](perf::Case& c) { measurePendingWaits(c, waiters); });
  }
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite(declare);
}
