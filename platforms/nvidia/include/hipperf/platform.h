// What CUDA can do. perf/capabilities.h explains each name.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#define HIP_HEAP_MALLOC(bytes) malloc(bytes)
#define HIP_HEAP_FREE(data) free(data)

#define HIPPERF_HAS_GRAPH_UPLOAD 1
#define HIPPERF_HAS_GRAPH_ALLOCATION 1
#define HIPPERF_HAS_BATCH_COPY (CUDART_VERSION >= 12080)

namespace perf::platform {

constexpr const char* name = "nvidia";
constexpr const char* runtimeLibrary = "libcuda.so";
constexpr bool isGpu = true;
constexpr int headerVersion = CUDART_VERSION;
constexpr const char* pretendedDisturbance() { return nullptr; }
constexpr const char* systemRoot() { return "/"; }

// CUDA knows these two settings only by its own names. A CUDA variable that is already set wins.
inline void translateVariables() {
  for (const std::string setting : {"_VISIBLE_DEVICES", "_LAUNCH_BLOCKING"}) {
    const char* value = std::getenv(("HIP" + setting).c_str());
    if (value != nullptr && *value != '\0') {
      setenv(("CUDA" + setting).c_str(), value, /*overwrite=*/0);
    }
  }
}

// Returns the name by which NVML knows a device that is a MIG instance, or an empty text.
inline std::string migUuid(const hipDeviceProp_t& properties) {
  if (std::string_view(properties.name).find(" MIG ") == std::string_view::npos) {
    return "";
  }
  std::string uuid = "MIG";
  for (int place = 0; place < 16; ++place) {
    const auto byte = static_cast<unsigned char>(properties.uuid.bytes[place]);
    uuid += place == 0 || (place >= 4 && place <= 10 && place % 2 == 0) ? "-" : "";
    uuid += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
  return uuid;
}

// CMake calls sm_90 just 90.
inline std::string targetOf(std::string_view architecture) {
  return std::string(architecture.substr(architecture.find('_') + 1));
}
constexpr const char* targetsOption = "CMAKE_CUDA_ARCHITECTURES";
constexpr bool launchWithoutCodeCrashes = false;
constexpr bool idleProcessSpeedsStarts = true;

template <typename... Parameters>
const void* kernelAddress(void (*kernel)(Parameters...)) {
  return reinterpret_cast<const void*>(kernel);
}

// A file without kernels goes to the host compiler, which does not know these.
#ifdef __CUDACC__
__device__ inline ulonglong2 loadStreaming(const ulonglong2* address) { return __ldcs(address); }
__device__ inline void storeStreaming(ulonglong2* address, ulonglong2 value) {
  __stcs(address, value);
}
#endif

inline hipError_t setHeapBytes(size_t bytes) {
  return hipDeviceSetLimit(hipLimitMallocHeapSize, bytes);
}

inline hipError_t mallocFineGrained(void** /*data*/, size_t /*bytes*/) {
  return hipErrorNotSupported;
}
constexpr auto mallocUncached = mallocFineGrained;
inline hipError_t mallocSignal(void** data) { return hipHostMalloc(data, sizeof(uint64_t)); }
inline hipError_t freeSignal(void* data) { return hipHostFree(data); }

inline hipError_t getArraySupport(int* supported, int /*device*/) {
  *supported = 1;
  return hipSuccess;
}
constexpr auto getStreamValueSupport = getArraySupport;
// They are atomic among the threads of one GPU, whatever the link.
constexpr auto getHostAtomicSupport = getArraySupport;

inline hipError_t getPoolSupport(int* supported, int device) {
  return cudaDeviceGetAttribute(supported, cudaDevAttrMemoryPoolsSupported, device);
}
inline hipError_t getPoolHandleTypes(int* types, int device) {
  return cudaDeviceGetAttribute(types, cudaDevAttrMemoryPoolSupportedHandleTypes, device);
}
inline hipError_t getStreamValue64Support(int* supported, int device) {
  return hipnv::getDriverAttribute(supported, CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS,
                                   device);
}
inline hipError_t getWaitNorSupport(int* supported, int device) {
  return hipnv::getDriverAttribute(supported, CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR,
                                   device);
}
inline hipError_t getVirtualMemorySupport(int* supported, int device) {
  return hipDeviceGetAttribute(supported, hipDeviceAttributeVirtualMemoryManagementSupported,
                               device);
}

constexpr bool meansTaken(hipError_t error) { return error == cudaErrorDevicesUnavailable; }
constexpr bool meansUnsupported(hipError_t error) {
  return error == hipErrorNotSupported || error == cudaErrorCallRequiresNewerDriver;
}
constexpr bool batchCopyTakesAttributes = true;
constexpr unsigned readOnlyRegisterFlags = hipHostRegisterReadOnly;

constexpr bool hasExtCalls = false;
constexpr unsigned sleepingEventFlags = hipEventBlockingSync | hipEventDisableTiming;

inline std::optional<hipMemcpyKind> copyKindWithoutComputeUnits() { return std::nullopt; }

#if HIPPERF_HAS_BATCH_COPY
// CUDA 12.8 also runs on the older drivers of CUDA 12, which lack these calls.
inline bool driverHasBatchCopies() {
  int driver = 0;
  return cudaDriverGetVersion(&driver) == cudaSuccess && driver >= 12080;
}
inline auto findMemcpyBatchAsync() {
  return driverHasBatchCopies() ? &hipMemcpyBatchAsync : nullptr;
}
inline auto findMemcpy3DBatchAsync() {
  return driverHasBatchCopies() ? &hipMemcpy3DBatchAsync : nullptr;
}
#endif

constexpr bool arrayCopiesTakeAnyPitch = true;
inline bool loadedRuntimeTakesInnerPointers() { return true; }
constexpr bool copyWithStreamMayReturnEarly = false;
constexpr bool managedCopiesMayBlock = false;
constexpr const char* pageFaultSwitch = nullptr;
constexpr bool pinnedMemsetsBlock = false;
constexpr bool poolsMayShedFreeMemory = false;
constexpr bool poolsForgetAnEarlyThreshold = false;
constexpr bool releaseMayKeepMemory = false;
constexpr bool readMostlyMakesCopies = true;
constexpr const char* legacyIpcVariable = nullptr;

}  // namespace perf::platform
