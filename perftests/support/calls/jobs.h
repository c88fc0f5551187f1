// Threads that keep small jobs in flight, as a server does. A job copies a word to the device, runs
// a kernel on it and copies the answer back, between two events.
#pragma once

#include <deque>

#include "call_cost.h"
#include "perf/perf.h"
#include "perf/team.h"

namespace calls {

// Returns the GPU of a team's member, when the members are dealt in turn to this many GPUs. Member
// 0 is the calling thread, which so keeps the --gpu device.
inline int gpuOfMember(size_t member, size_t gpus) {
  return (perf::device().id + static_cast<int>(member % gpus)) % perf::deviceCount();
}

inline void spreadOverGpus(perf::Team& team, size_t gpus) {
  std::vector<int> devices;
  while (devices.size() < gpus) {
    devices.push_back(gpuOfMember(devices.size(), gpus));
  }
  team.run([&](size_t member) { HIPCHECK(hipSetDevice(devices[member % gpus])); });
}

struct JobWords {
  __host__ __device__ unsigned rightAnswer() const { return 3 * question + 1; }

  unsigned question;
  unsigned answer;
};

static __global__ void answerKernel(JobWords* words) { words->answer = words->rightAnswer(); }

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

static void measureJobs(perf::Case& c, size_t threadsPerGpu, size_t gpus) {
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
  verifyAtEnd(c, [&] {
    for (const JobSlot& slot : slots) {
      perf::verifyThat(slot.allRight(), "a job ended without its answer");
    }
  });
  c.setOperationsPerCall(threads * jobsEach);
  c.timeOnHost([&] { team.run(work); });
  c.addMetric("jobs_per_second", 1 / c.result().seconds.median, "1/s", perf::Better::higher);
}

}  // namespace calls
