#include "call.h"

#include <mutex>
#include <utility>

namespace hiphost {
namespace {

std::recursive_mutex runtimeMutex;
thread_local hipError_t lastError = hipSuccess;
Damage currentDamage;

}  // namespace

hipError_t call(std::string_view api, const std::function<void()>& body, std::string_view subject) {
  const std::lock_guard lock(runtimeMutex);
  try {
    currentDamage = injectFaults(api, subject);
    body();
    return hipSuccess;
  } catch (const Rejection& rejection) {
    return lastError = rejection.error;
  } catch (const std::bad_alloc&) {
    return lastError = hipErrorOutOfMemory;
  }
}

Damage damageOfThisCall() { return currentDamage; }

}  // namespace hiphost

hipError_t hipGetLastError() { return std::exchange(hiphost::lastError, hipSuccess); }

const char* hipGetErrorString(hipError_t error) { return hipGetErrorName(error); }

const char* hipGetErrorName(hipError_t error) {
#define NAME(code) \
  case code:       \
    return #code
  switch (error) {
    NAME(hipSuccess);
    NAME(hipErrorInvalidValue);
    NAME(hipErrorOutOfMemory);
    NAME(hipErrorInvalidConfiguration);
    NAME(hipErrorInvalidPitchValue);
    NAME(hipErrorInvalidSymbol);
    NAME(hipErrorInvalidMemcpyDirection);
    NAME(hipErrorInvalidDeviceFunction);
    NAME(hipErrorNoDevice);
    NAME(hipErrorInvalidDevice);
    NAME(hipErrorNoBinaryForGpu);
    NAME(hipErrorFileNotFound);
    NAME(hipErrorInvalidHandle);
    NAME(hipErrorIllegalState);
    NAME(hipErrorNotFound);
    NAME(hipErrorNotReady);
    NAME(hipErrorPeerAccessAlreadyEnabled);
    NAME(hipErrorPeerAccessNotEnabled);
    NAME(hipErrorHostMemoryAlreadyRegistered);
    NAME(hipErrorHostMemoryNotRegistered);
    NAME(hipErrorNotSupported);
    NAME(hipErrorUnknown);
  }
#undef NAME
  return "hipErrorUnknown";
}
