#include "call.h"

#include <mutex>
#include <set>
#include <string>
#include <utility>

namespace hiphost {
namespace {

std::recursive_mutex runtimeMutex;
thread_local hipError_t lastError = hipSuccess;
Damage currentDamage;
std::string_view currentCall;
// The set keeps each text alive, because hipGetErrorString returns a pointer to it.
std::set<std::string> unimplementedTexts;
thread_local const char* lastUnimplementedText = nullptr;

}  // namespace

hipError_t call(std::string_view api, const std::function<void()>& body, std::string_view subject) {
  const std::lock_guard lock(runtimeMutex);
  try {
    currentCall = api;
    currentDamage = injectFaults(api, subject);
    body();
    return hipSuccess;
  } catch (const Rejection& rejection) {
    return lastError = rejection.error;
  } catch (const std::bad_alloc&) {
    return lastError = hipErrorOutOfMemory;
  }
}

void requireImplemented(bool condition, std::string_view use) {
  if (!condition) {
    std::string text = "the host platform does not implement ";
    text.append(currentCall).append(use.empty() ? "" : " ").append(use);
    lastUnimplementedText = unimplementedTexts.insert(text).first->c_str();
    throw Rejection{hipErrorNotSupported};
  }
}

hipError_t unimplementedCall(const char* name) {
  return call(name, [] { requireImplemented(false, ""); });
}

Damage damageOfThisCall() { return currentDamage; }

}  // namespace hiphost

hipError_t hipGetLastError() { return std::exchange(hiphost::lastError, hipSuccess); }

hipError_t hipPeekAtLastError() { return hiphost::lastError; }

const char* hipGetErrorString(hipError_t error) {
  const bool explained = error == hipErrorNotSupported && hiphost::lastUnimplementedText != nullptr;
  return explained ? hiphost::lastUnimplementedText : hipGetErrorName(error);
}

const char* hipGetErrorName(hipError_t error) {
#define NAME(name, number) \
  case name:               \
    return #name;
  switch (error) { HIPHOST_ERRORS(NAME) }
#undef NAME
  return "hipErrorUnknown";
}
