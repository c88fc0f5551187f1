// Notes how long a case waits for the device. The linker's --wrap option sends a program's calls
// here (cmake/Harness.cmake).
#include <hip/hip_runtime.h>

#include "measure/probes.h"
#include "timer.h"

namespace perf {
namespace {

// A call is a wait if it gives `whenWaiting`. A query that finds the work unfinished is one too.
template <typename... Subject>
hipError_t timeWait(hipError_t whenWaiting, hipError_t (*call)(Subject...), Subject... subject) {
  if (!Probes::isCounting()) {
    return call(subject...);
  }
  const double start = CPerfCounter::Now();
  const hipError_t error = call(subject...);
  Probes::addWait(error == whenWaiting ? CPerfCounter::Now() - start : 0);
  return error;
}

}  // namespace

// The function's name is expanded first, because on NVIDIA it is a macro for CUDA's. The real
// function is weak, so that a program also links without --wrap.
#define HIPPERF_TEXT_OF(function) #function
#define HIPPERF_WRAP(function, parameters, ...)                                                \
  [[gnu::weak]] hipError_t real##function parameters asm("__real_" HIPPERF_TEXT_OF(function)); \
  hipError_t wrapped##function parameters asm("__wrap_" HIPPERF_TEXT_OF(function));            \
  hipError_t wrapped##function parameters { return timeWait(__VA_ARGS__); }

// clang-format off
HIPPERF_WRAP(hipDeviceSynchronize, (), hipSuccess, realhipDeviceSynchronize)
HIPPERF_WRAP(hipStreamSynchronize, (hipStream_t s), hipSuccess, realhipStreamSynchronize, s)
HIPPERF_WRAP(hipEventSynchronize, (hipEvent_t e), hipSuccess, realhipEventSynchronize, e)
HIPPERF_WRAP(hipStreamQuery, (hipStream_t s), hipErrorNotReady, realhipStreamQuery, s)
HIPPERF_WRAP(hipEventQuery, (hipEvent_t e), hipErrorNotReady, realhipEventQuery, e)
// clang-format on

}  // namespace perf
