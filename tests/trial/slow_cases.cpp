// Makes chosen cases really slower on an NVIDIA GPU, to try `hipperf ab` on a loss of known size.
// Link it into a build that is already configured, and use that build for nothing else:
//
//   nvcc -x cu -std=c++17 -O2 -arch=native -Xcompiler=-fPIC -Iinclude -o slow.o \
//     -c tests/trial/slow_cases.cpp
//   wrap=$(nm slow.o | sed -n 's/.* T __wrap_/-Wl,--wrap=/p' | xargs)
//   cmake build-slow "-DCMAKE_EXE_LINKER_FLAGS=$PWD/slow.o $wrap"
//   cmake --build build-slow --target perf
//   export SLOW_CASES=$PWD/names.txt
//   hipperf ab build-slow --quick --old-env SLOW_PERCENT=0 --new-env SLOW_PERCENT=5
//
// SLOW_CASES names a file with one case name on each line, and SLOW_PERCENT gives the loss. No
// figure is altered. A case that the host's clock times is held up before each reading of that
// clock, and one that events time gets a spinning kernel before its last event. Give OLD the same
// cases with SLOW_PERCENT=0, so that both sides pay for launching that kernel.
//
// The shortest hold-up takes some tens of nanoseconds on both sides, so a case of a few
// microseconds loses less than was asked. SLOW_PERCENT=5 against 10.25 should cancel that out.
//
// SLOW_CAUSE plants a cause in place of that loss, to see whether `ab` names it:
//
//   ioctl    each cudaMalloc makes 40 more driver calls
//   host     each launch first spends about 3 us in the function plantedHostWork
//   kernel   each kernel gets so much shared memory that few of its blocks run at once

#include <cuda_runtime.h>

#include <sys/ioctl.h>

#include <cstdlib>
#include <ctime>
#include <fstream>
#include <map>
#include <string>

#include "perf/name.h"

// The linker's --wrap option gives the original functions these names.
extern "C" int __real_clock_gettime(clockid_t clock, timespec* time);
extern "C" cudaError_t __real_cudaMalloc(void** data, size_t bytes);
extern "C" cudaError_t __real___cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block,
                                                 void** arguments, size_t sharedBytes,
                                                 cudaStream_t stream);
void realStartCase(void* log, const perf::Name& name,
                   int index) asm("__real__ZN4perf6RunLog9startCaseERKNS_4NameEi");
extern "C" cudaError_t __real_cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
extern "C" cudaError_t __real_cudaEventElapsedTime(float* milliseconds, cudaEvent_t start,
                                                   cudaEvent_t stop);

namespace {

struct Loss {
  bool chosen = false;
  double share = 0;
  bool usesEvents = false;
  double lastNanoseconds = 0;
  std::map<cudaEvent_t, double> spinNanoseconds;  // by the event that ends a timed span
};

thread_local Loss loss;
const std::string cause = std::getenv("SLOW_CAUSE") != nullptr ? std::getenv("SLOW_CAUSE") : "";

double readClock(timespec* time) {
  __real_clock_gettime(CLOCK_MONOTONIC, time);
  return static_cast<double>(time->tv_sec) * 1e9 + static_cast<double>(time->tv_nsec);
}

[[gnu::noinline]] void plantedHostWork() {
  for (volatile int step = 0; step < 6000; step = step + 1) {
  }
}

__device__ unsigned long long nanosecondsNow() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void spin(unsigned long long nanoseconds) {
  const unsigned long long end = nanosecondsNow() + nanoseconds;
  while (nanosecondsNow() < end) {
  }
}

}  // namespace

void startCase(void* log, const perf::Name& name,
               int index) asm("__wrap__ZN4perf6RunLog9startCaseERKNS_4NameEi");
void startCase(void* log, const perf::Name& name, int index) {
  loss = {};
  std::ifstream chosen(std::getenv("SLOW_CASES") != nullptr ? std::getenv("SLOW_CASES") : "");
  for (std::string line; std::getline(chosen, line);) {
    if (line == name.text()) {
      // This loads the kernel now. Loading it behind a closed gate would wait for the gate.
      cudaFuncAttributes attributes;
      cudaFuncGetAttributes(&attributes, spin);
      timespec time;
      loss = {true, std::atof(std::getenv("SLOW_PERCENT")) / 100, false, readClock(&time), {}};
    }
  }
  realStartCase(log, name, index);
}

extern "C" int __wrap_clock_gettime(clockid_t clock, timespec* time) {
  if (clock != CLOCK_MONOTONIC || !loss.chosen || loss.usesEvents) {
    return __real_clock_gettime(clock, time);
  }
  const double reading = readClock(time);
  const double end = reading + (reading - loss.lastNanoseconds) * loss.share;
  do {
    loss.lastNanoseconds = readClock(time);
  } while (loss.lastNanoseconds < end);
  return 0;
}

extern "C" cudaError_t __wrap_cudaMalloc(void** data, size_t bytes) {
  for (int call = 0; call < (cause == "ioctl" ? 40 : 0); ++call) {
    ioctl(-1, 0);
  }
  return __real_cudaMalloc(data, bytes);
}

extern "C" cudaError_t __wrap___cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block,
                                                 void** arguments, size_t sharedBytes,
                                                 cudaStream_t stream) {
  if (cause == "host") {
    plantedHostWork();
  }
  const bool isCrowded = cause == "kernel" && sharedBytes == 0;
  return __real___cudaLaunchKernel(kernel, grid, block, arguments, isCrowded ? 46'000 : sharedBytes,
                                   stream);
}

extern "C" cudaError_t __wrap_cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  if (const auto found = loss.spinNanoseconds.find(event); found != loss.spinNanoseconds.end()) {
    loss.usesEvents = true;
    spin<<<1, 1, 0, stream>>>(static_cast<unsigned long long>(found->second));
  }
  return __real_cudaEventRecord(event, stream);
}

extern "C" cudaError_t __wrap_cudaEventElapsedTime(float* milliseconds, cudaEvent_t start,
                                                   cudaEvent_t stop) {
  const cudaError_t error = __real_cudaEventElapsedTime(milliseconds, start, stop);
  if (loss.chosen && error == cudaSuccess) {
    // The span's own time is what is left without the spin. A pause must not inflate the next one.
    const auto [entry, isNew] = loss.spinNanoseconds.try_emplace(stop, 0);
    const double wanted = std::max(0.0, (*milliseconds * 1e6 - entry->second) * loss.share);
    entry->second = isNew ? wanted : std::min(wanted, entry->second * 1.05 + 10);
  }
  return error;
}
