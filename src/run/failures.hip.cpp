#include "run/failures.h"

#include <cxxabi.h>

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

#include "machine/device_code.h"
#include "output/console.h"
#include "perf/capabilities.h"
#include "perf/check.h"
#include "perf/detail/text.h"
#include "perf/verify.h"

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

// The host platform gives this error for a call that it does not implement, and names the call in
// the error's text. From a GPU's runtime, the same error is a failure like any other.
bool isUnimplemented(hipError_t error) { return !platform::isGpu && error == hipErrorNotSupported; }

[[noreturn]] void skipCaseOrProgram(const std::string& reason) {
  if (failuresThrow) {
    throw Skip(reason);
  }
  std::printf("SKIPPED: %s\n", reason.c_str());
  std::exit(exitSkipped);
}

std::string thrownTypeName() {
  const char* mangled = abi::__cxa_current_exception_type()->name();
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : mangled;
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
  if (isUnimplemented(error)) {
    skipCaseOrProgram(hipGetErrorString(error));
  }
  if (failuresThrow) {
    throw Failure(describe(error, call, file, line));
  }
  printError(stdout, describe(error, call, file, line));
  fail("API returned error code.");
}

void checkHipOrSkip(hipError_t error, const char* call, const char* file, int line) {
  if (platform::isGpu && platform::meansUnsupported(error)) {
    const std::string_view text = call;
    skipCaseOrProgram(format("needs %s, for which this runtime returns %s",
                             std::string(text.substr(0, text.find('('))).c_str(),
                             errorText(error).c_str()));
  }
  checkHip(error, call, file, line);
}

void checkHipLater(hipError_t error, const char* call, const char* file, int line) noexcept {
  if (error != hipSuccess) {
    // Clear the error, or the check of the next launch would report it.
    static_cast<void>(hipGetLastError());
    const std::lock_guard lock(lateFailureMutex);
    if (!lateFailure && !isUnimplemented(error)) {
      lateFailure = describe(error, call, file, line);
    }
  }
}

std::optional<std::string> takeLateFailure() {
  const std::lock_guard lock(lateFailureMutex);
  return std::exchange(lateFailure, std::nullopt);
}

std::string describeThrown() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return outOfHostMemory;
  } catch (const std::exception& error) {
    return error.what();
  } catch (const std::string& text) {
    return text;
  } catch (const char* text) {
    return text != nullptr ? text : "the benchmark threw a null pointer";
  } catch (hipError_t error) {
    return "the benchmark threw the HIP error " + errorText(error);
  } catch (int number) {
    return format("the benchmark threw the number %d", number);
  } catch (...) {
    return "the benchmark threw a value of the type " + thrownTypeName();
  }
}

std::string mismatchText(const std::string& details) { return "verification failed: " + details; }

void failVerification(const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  const std::string details = formatList(pattern, arguments);
  va_end(arguments);
  fail(mismatchText(details));
}

}  // namespace perf
