// Checks of HIP calls and launches.
#pragma once

#include <hip/hip_runtime.h>

#include <string>

#include "perf/errors.h"

namespace perf {

// Inside runSuite this throws Failure. Elsewhere it prints the original lines and exits with 1.
[[noreturn]] void fail(const std::string& reason);
// Returns an error as the original programs printed it, for example "'out of memory'(2)".
std::string errorText(hipError_t error);

// Fails as fail() does, with the call's text and place. The exception is a call that the host
// platform does not implement: that skips the case, or ends a classic program with exit code 77.
[[noreturn]] void failHipCall(hipError_t error, const char* call, const char* file, int line);

inline void checkHip(hipError_t error, const char* call, const char* file, int line,
                     hipError_t expected = hipSuccess) {
  if (error != expected) {
    failHipCall(error, call, file, line);
  }
}

// Like checkHip, but skips the case if the runtime says that it does not support the call.
void checkHipOrSkip(hipError_t error, const char* call, const char* file, int line);

// Records an error without throwing, for use in destructors. The case fails after its body returns.
void checkHipLater(hipError_t error, const char* call, const char* file, int line) noexcept;

inline bool isReady(hipError_t error, const char* call, const char* file, int line) {
  if (error != hipErrorNotReady) {
    checkHip(error, call, file, line);
  }
  return error == hipSuccess;
}

}  // namespace perf

#define HIPCHECK(call) \
  { ::perf::checkHip((call), #call, __FILE__, __LINE__); }
#define HIPCHECK_OR_SKIP(call) ::perf::checkHipOrSkip((call), #call, __FILE__, __LINE__)
#define HIPCHECK_LATER(call) ::perf::checkHipLater((call), #call, __FILE__, __LINE__)

// True if a call such as hipEventQuery found the work complete, and false if it was not ready. Any
// other error fails, as in HIPCHECK.
#define HIP_IS_READY(query) ::perf::isReady((query), #query, __FILE__, __LINE__)

// Launches a kernel and checks the launch. Put a kernel in parentheses if its name has a comma, as
// in HIP_LAUNCH((scale<int, 2>), blocks, threads, stream, data).
#define HIP_LAUNCH(kernel, grid, block, stream, ...)                                            \
  {                                                                                             \
    hipLaunchKernelGGL(kernel, dim3(grid), dim3(block), 0, stream, __VA_ARGS__);                \
    ::perf::checkHip(hipGetLastError(), "hipLaunchKernelGGL(" #kernel ")", __FILE__, __LINE__); \
  }
