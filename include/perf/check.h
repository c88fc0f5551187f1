// Checks of HIP calls and launches.
#pragma once

#include <hip/hip_runtime.h>

#include <string>

#include "perf/errors.h"

namespace perf {

// Inside runSuite this throws Failure. Elsewhere it prints the original lines and exits with 1.
[[noreturn]] void fail(const std::string& reason);
// "'out of memory'(2)", as the original programs printed an error.
std::string errorText(hipError_t error);

[[noreturn]] void failHipCall(hipError_t error, const char* call, const char* file, int line);

inline void checkHip(hipError_t error, const char* call, const char* file, int line,
                     hipError_t expected = hipSuccess) {
  if (error != expected) {
    failHipCall(error, call, file, line);
  }
}

// For destructors: the case fails once its body has returned.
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
#define HIPCHECK_LATER(call) ::perf::checkHipLater((call), #call, __FILE__, __LINE__)

// Whether a query found its work complete. Any error but "not ready" fails.
#define HIP_IS_READY(query) ::perf::isReady((query), #query, __FILE__, __LINE__)

// A checked launch. A kernel with a comma in its name goes in parentheses.
#define HIP_LAUNCH(kernel, grid, block, stream, ...)                                            \
  {                                                                                             \
    hipLaunchKernelGGL(kernel, dim3(grid), dim3(block), 0, stream, __VA_ARGS__);                \
    ::perf::checkHip(hipGetLastError(), "hipLaunchKernelGGL(" #kernel ")", __FILE__, __LINE__); \
  }
