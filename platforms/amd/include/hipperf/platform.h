// What ROCm can do. perf/capabilities.h explains each name.
//
// The library's file name holds its major version, so a program always meets the major version of
// its headers, and HIP_VERSION_MAJOR may decide. A minor version is asked of the loaded library.
//
// The facts here come from the runtime's source for ROCm 6.4 and 7.2, not from an AMD GPU.
#pragma once

#include <dlfcn.h>
#include <hip/hip_runtime.h>

#include <optional>
#include <string>
#include <string_view>

#include "perf/chips.h"

#define HIP_HEAP_MALLOC(bytes) malloc(bytes)
#define HIP_HEAP_FREE(data) free(data)

#define HIPPERF_HAS_GRAPH_UPLOAD (HIP_VERSION >= 50500000)
// Earlier versions have the calls, but not the pools behind them.
#define HIPPERF_HAS_GRAPH_ALLOCATION (HIP_VERSION >= 60200000)
#define HIPPERF_HAS_BATCH_COPY (HIP_VERSION >= 70100000)

namespace perf::platform {

constexpr const char* name = "amd";
constexpr const char* runtimeLibrary = "libamdhip64";
constexpr bool isGpu = true;
constexpr int headerVersion = HIP_VERSION;
constexpr const char* pretendedDisturbance() { return nullptr; }
constexpr const char* systemRoot() { return "/"; }
inline void translateVariables() {}
inline std::string migUuid(const hipDeviceProp_t& /*properties*/) { return ""; }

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
constexpr bool idleProcessSpeedsStarts = false;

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

inline hipError_t getVirtualMemorySupport(int* supported, [[maybe_unused]] int device) {
#if HIP_VERSION >= 50300000
  return hipDeviceGetAttribute(supported, hipDeviceAttributeVirtualMemoryManagementSupported,
                               device);
#else
  *supported = 0;
  return hipSuccess;
#endif
}

// Without PCIe atomics, an atomic on host memory is lost without an error. ROCm 5 does not say
// whether the link has them.
inline hipError_t getHostAtomicSupport(int* supported, [[maybe_unused]] int device) {
#if HIP_VERSION_MAJOR >= 6
  hipDeviceProp_t properties{};
  const hipError_t error = hipGetDeviceProperties(&properties, device);
  *supported = properties.hostNativeAtomicSupported;
  return error;
#else
  *supported = 0;
  return hipSuccess;
#endif
}

constexpr bool meansTaken(hipError_t /*error*/) { return false; }
constexpr bool meansUnsupported(hipError_t error) { return error == hipErrorNotSupported; }
// ROCm 7.1 and 7.2 refuse them.
constexpr bool batchCopyTakesAttributes = false;
// ROCm ignores hipHostRegisterReadOnly, and gives that flag's value another meaning too.
constexpr unsigned readOnlyRegisterFlags = hipHostRegisterDefault;

constexpr bool hasExtCalls = true;
// From 7.1 on, a wait spins if the event has any other flag beside this one.
constexpr unsigned sleepingEventFlags = hipEventBlockingSync;

inline std::optional<hipMemcpyKind> copyKindWithoutComputeUnits() {
#if HIP_VERSION >= 60200000
  if (loadedRuntimeIsAtLeast(6, 2)) {
    return hipMemcpyDeviceToDeviceNoCU;
  }
#endif
  return std::nullopt;
}

#if HIPPERF_HAS_BATCH_COPY
// A program that linked to these calls could not start with the library of ROCm 7.0.
inline auto findMemcpyBatchAsync() {
  return reinterpret_cast<decltype(&hipMemcpyBatchAsync)>(
      dlsym(RTLD_DEFAULT, "hipMemcpyBatchAsync"));
}
inline auto findMemcpy3DBatchAsync() {
  return reinterpret_cast<decltype(&hipMemcpy3DBatchAsync)>(
      dlsym(RTLD_DEFAULT, "hipMemcpy3DBatchAsync"));
}
#endif

// 2D copies to and from an array go wrong without an error in two ways. They round the pitch down
// to whole elements. And before 6.1 they take a pointer into a device or pinned allocation for that
// allocation's start.
constexpr bool arrayCopiesTakeAnyPitch = false;
inline bool loadedRuntimeTakesInnerPointers() { return loadedRuntimeIsAtLeast(6, 1); }

// This holds from ROCm 5.6 on. With an earlier version, the wait that a case adds finds no work.
constexpr bool copyWithStreamMayReturnEarly = true;
// ROCm takes managed memory for host memory, and copies between host buffers with the CPU.
constexpr bool managedCopiesMayBlock = true;
constexpr const char* pageFaultSwitch = "HSA_XNACK=1";
// Before 7.0, ROCm waits for the stream and then fills pinned memory with the CPU.
constexpr bool pinnedMemsetsBlock = HIP_VERSION_MAJOR < 7;
// A pool gives up its free memory once there is more of it than is in use.
constexpr bool poolsMayShedFreeMemory = true;
// ROCm 7 keeps a pool's memory in a heap that the first allocation creates, with a threshold of 0.
constexpr bool poolsForgetAnEarlyThreshold = HIP_VERSION_MAJOR >= 7;
// hipMemRelease frees no memory until its addresses are freed, and in ROCm 6.4.0 not even then.
constexpr bool releaseMayKeepMemory = true;
// The kernel driver accepts hipMemAdviseSetReadMostly, and never uses it.
constexpr bool readMostlyMakesCopies = false;
// Unless this is 0, ROCr may share memory by an ioctl that the driver in Linux itself lacks.
constexpr const char* legacyIpcVariable = "HSA_ENABLE_IPC_MODE_LEGACY";

}  // namespace perf::platform
