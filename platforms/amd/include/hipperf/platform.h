// What ROCm can do. perf/capabilities.h explains each name.
//
// The library's file name holds its major version, so a program always meets the major version of
// its headers, and HIP_VERSION_MAJOR may decide. A minor version is asked of the loaded library.
#pragma once

#include <hip/hip_runtime.h>

#include <string>
#include <string_view>

#include "perf/chips.h"

#define HIP_HEAP_MALLOC(bytes) malloc(bytes)
#define HIP_HEAP_FREE(data) free(data)

namespace perf::platform {

constexpr const char* name = "amd";
constexpr const char* runtimeLibrary = "libamdhip64";
constexpr bool isGpu = true;
constexpr const char* pretendedDisturbance() { return nullptr; }
inline void translateVariables() {}

inline bool loadedRuntimeIsAtLeast(int major, int minor) {
  int version = 0;
  return hipRuntimeGetVersion(&version) == hipSuccess && version >= (major * 100 + minor) * 100'000;
}

inline std::string targetOf(std::string_view architecture) {
  return std::string(chipOf(architecture));
}
constexpr const char* targetsOption = "GPU_TARGETS";
// ROCm 7 does so. ROCm 6 returns an error that does not name the cause.
constexpr bool launchWithoutCodeCrashes = true;

template <typename... Parameters>
const void* kernelAddress(void (*kernel)(Parameters...)) {
  return reinterpret_cast<const void*>(kernel);
}

// The builtins take no vectors, so each word goes by itself.
__device__ inline ulonglong2 loadStreaming(const ulonglong2* address) {
  const auto* words = reinterpret_cast<const unsigned long long*>(address);
  return make_ulonglong2(__builtin_nontemporal_load(words), __builtin_nontemporal_load(words + 1));
}

__device__ inline void storeStreaming(ulonglong2* address, ulonglong2 value) {
  auto* words = reinterpret_cast<unsigned long long*>(address);
  __builtin_nontemporal_store(static_cast<unsigned long long>(value.x), words);
  __builtin_nontemporal_store(static_cast<unsigned long long>(value.y), words + 1);
}

// Before ROCm 5.5 the heap has no size to set.
inline hipError_t setHeapBytes([[maybe_unused]] size_t bytes) {
#if HIP_VERSION >= 50500000
  if (loadedRuntimeIsAtLeast(5, 5)) {
    return hipDeviceSetLimit(hipLimitMallocHeapSize, bytes);
  }
#endif
  return hipSuccess;
}

inline hipError_t mallocFineGrained(void** data, size_t bytes) {
  return hipExtMallocWithFlags(data, bytes, hipDeviceMallocFinegrained);
}

inline hipError_t mallocUncached([[maybe_unused]] void** data, [[maybe_unused]] size_t bytes) {
#ifdef hipDeviceMallocUncached
  // A library that is older than the headers does not know the flag.
  const hipError_t error = hipExtMallocWithFlags(data, bytes, hipDeviceMallocUncached);
  return error == hipErrorInvalidValue && HIP_VERSION_MAJOR == 5 ? hipErrorNotSupported : error;
#else
  return hipErrorNotSupported;
#endif
}

inline hipError_t mallocSignal(void** data) {
  return hipExtMallocWithFlags(data, sizeof(uint64_t), hipMallocSignalMemory);
}
inline hipError_t freeSignal(void* data) { return hipFree(data); }

// The MI300 series has no image hardware, and so no arrays.
inline hipError_t getArraySupport(int* supported, int device) {
  return hipDeviceGetAttribute(supported, hipDeviceAttributeImageSupport, device);
}

inline hipError_t getPoolSupport(int* supported, int device) {
  return hipDeviceGetAttribute(supported, hipDeviceAttributeMemoryPoolsSupported, device);
}

inline hipError_t getPoolHandleTypes(int* types, [[maybe_unused]] int device) {
#if HIP_VERSION >= 60200000
  if (loadedRuntimeIsAtLeast(6, 2)) {
    return hipDeviceGetAttribute(types, hipDeviceAttributeMemoryPoolSupportedHandleTypes, device);
  }
#endif
  *types = hipMemHandleTypeNone;
  return hipSuccess;
}

inline hipError_t getStreamValueSupport(int* supported, int device) {
  return hipDeviceGetAttribute(supported, hipDeviceAttributeCanUseStreamWaitValue, device);
}
constexpr auto getStreamValue64Support = getStreamValueSupport;
constexpr auto getWaitNorSupport = getStreamValueSupport;

constexpr bool hasExtCalls = true;
// From 7.1 on, a wait spins if the event has any other flag beside this one.
constexpr unsigned sleepingEventFlags = hipEventBlockingSync;

// 2D copies to and from an array go wrong without an error in two ways. They round the pitch down
// to whole elements. And before 6.1 they take a pointer into a device or pinned allocation for that
// allocation's start.
constexpr bool arrayCopiesTakeAnyPitch = false;
constexpr bool arrayCopiesTakeInnerPointers = HIP_VERSION >= 60100000;
inline bool loadedRuntimeTakesInnerPointers() { return loadedRuntimeIsAtLeast(6, 1); }

// This holds from ROCm 5.6 on. With an earlier version, the wait that a case adds finds no work.
constexpr bool copyWithStreamMayReturnEarly = true;
// ROCm takes managed memory for host memory, and copies between host buffers with the CPU.
constexpr bool managedCopiesMayBlock = true;
// Before 7.0, ROCm waits for the stream and then fills pinned memory with the CPU.
constexpr bool pinnedMemsetsBlock = HIP_VERSION_MAJOR < 7;
// A pool gives up its free memory once there is more of it than is in use.
constexpr bool poolsMayShedFreeMemory = true;
// ROCm 7 keeps a pool's memory in a heap that the first allocation creates, with a threshold of 0.
constexpr bool poolsForgetAnEarlyThreshold = HIP_VERSION_MAJOR >= 7;

}  // namespace perf::platform
