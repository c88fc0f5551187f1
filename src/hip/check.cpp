#include "perf/check.h"

#include <atomic>
#include <mutex>
#include <utility>

#include "core/console.h"
#include "hip/check_state.h"
#include "hip/device_code.h"
#include "perf/text.h"

namespace perf {
namespace {

std::atomic<bool> failuresThrow = false;
std::mutex lateFailureMutex;
std::optional<std::string> lateFailure;

std::string describe(hipError_t error, const char* call, const char* file, int line) {
  const std::string text =
      format("%s from %s at %s:%d", errorText(error).c_str(), call, file, line);
  int current = 0;
  const bool lacksCode = error == hipErrorNoBinaryForGpu && hipGetDevice(&current) == hipSuccess;
  return lacksCode ? text + ": " + wrongGpuText(current) : text;
}

}  // namespace

FailuresThrow::FailuresThrow() { failuresThrow = true; }
FailuresThrow::~FailuresThrow() { failuresThrow = false; }

void fail(const std::string& reason) {
  if (failuresThrow) {
    throw Failure(reason);
  }
  printFailed(reason);
  std::exit(exitFailed);
}

std::string errorText(hipError_t error) {
  return format("'%s'(%d)", hipGetErrorString(error), static_cast<int>(error));
}

void failHipCall(hipError_t error, const char* call, const char* file, int line) {
  if (failuresThrow) {
    throw Failure(describe(error, call, file, line));
  }
  printError(stdout, describe(error, call, file, line));
  fail("API returned error code.");
}

void checkHipLater(hipError_t error, const char* call, const char* file, int line) noexcept {
  if (error != hipSuccess) {
    // The case goes on, and its next launch must not get the blame.
    static_cast<void>(hipGetLastError());
    const std::lock_guard lock(lateFailureMutex);
    if (!lateFailure) {
      lateFailure = describe(error, call, file, line);
    }
  }
}

std::optional<std::string> takeLateFailure() {
  const std::lock_guard lock(lateFailureMutex);
  return std::exchange(lateFailure, std::nullopt);
}

}  // namespace perf
