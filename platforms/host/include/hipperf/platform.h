// What the host runtime can do. perf/capabilities.h explains each name.
//
// It offers everything, and takes on some of ROCm's habits, so that the code which allows for them
// is tested without a GPU.
#pragma once

#include <hip/hip_runtime.h>

#include <optional>
#include <string>
#include <string_view>

#define HIP_HEAP_MALLOC(bytes) hiphost::heapAllocate(bytes)
#define HIP_HEAP_FREE(data) hiphost::heapFree(data)

#define HIPPERF_HAS_GRAPH_UPLOAD 1
#define HIPPERF_HAS_GRAPH_ALLOCATION 1
#define HIPPERF_HAS_BATCH_COPY 1

namespace hiphost {
const char* pretendedDisturbance();
const char* systemRoot();
}  // namespace hiphost

namespace perf::platform {

constexpr const char* name = "host";
constexpr const char* runtimeLibrary = "";
constexpr bool isGpu = false;
constexpr int headerVersion = 0;
inline void translateVariables() {}
inline std::string migUuid(const hipDeviceProp_t& /*properties*/) { return ""; }
using hiphost::pretendedDisturbance;
using hiphost::systemRoot;

// Only HIPPERF_HOST_FOREIGN_DEVICE makes a device that lacks code, and it stands in for AMD's.
inline std::string targetOf(std::string_view architecture) { return std::string(architecture); }
constexpr const char* targetsOption = "GPU_TARGETS";
constexpr bool launchWithoutCodeCrashes = true;
constexpr bool idleProcessSpeedsStarts = false;

template <typename... Parameters>
const void* kernelAddress(void (*kernel)(Parameters...)) {
  return hiphost::declareKernel(kernel);
}

inline ulonglong2 loadStreaming(const ulonglong2* address) { return *address; }
inline void storeStreaming(ulonglong2* address, ulonglong2 value) { *address = value; }

inline hipError_t setHeapBytes(size_t bytes) {
  return hipDeviceSetLimit(hipLimitMallocHeapSize, bytes);
}

inline hipError_t mallocFineGrained(void** data, size_t bytes) {
  return hipExtMallocWithFlags(data, bytes, hipDeviceMallocFinegrained);
}
inline hipError_t mallocUncached(void** data, size_t bytes) {
  return hipExtMallocWithFlags(data, bytes, hipDeviceMallocUncached);
}
inline hipError_t mallocSignal(void** data) { return hipHostMalloc(data, sizeof(uint64_t)); }
inline hipError_t freeSignal(void* data) { return hipHostFree(data); }

inline hipError_t getArraySupport(int* supported, int /*device*/) {
  *supported = 1;
  return hipSuccess;
}
constexpr auto getPoolSupport = getArraySupport;
constexpr auto getStreamValueSupport = getArraySupport;
constexpr auto getStreamValue64Support = getArraySupport;
constexpr auto getWaitNorSupport = getArraySupport;
constexpr auto getVirtualMemorySupport = getArraySupport;
constexpr auto getHostAtomicSupport = getArraySupport;

inline hipError_t getPoolHandleTypes(int* types, int /*device*/) {
  *types = hipMemHandleTypePosixFileDescriptor;
  return hipSuccess;
}

constexpr bool meansTaken(hipError_t error) { return error == hipErrorInvalidContext; }
constexpr bool meansUnsupported(hipError_t error) { return error == hipErrorNotSupported; }
constexpr bool batchCopyTakesAttributes = true;
constexpr unsigned readOnlyRegisterFlags = hipHostRegisterReadOnly;

constexpr bool hasExtCalls = true;
constexpr unsigned sleepingEventFlags = hipEventBlockingSync;

// No copy here uses a compute unit.
inline std::optional<hipMemcpyKind> copyKindWithoutComputeUnits() {
  return hipMemcpyDeviceToDevice;
}

inline auto findMemcpyBatchAsync() { return &hipMemcpyBatchAsync; }
inline auto findMemcpy3DBatchAsync() { return &hipMemcpy3DBatchAsync; }

constexpr bool arrayCopiesTakeAnyPitch = true;
inline bool loadedRuntimeTakesInnerPointers() { return true; }
constexpr bool copyWithStreamMayReturnEarly = true;
constexpr bool managedCopiesMayBlock = true;
constexpr const char* pageFaultSwitch = nullptr;
constexpr bool pinnedMemsetsBlock = false;
constexpr bool poolsMayShedFreeMemory = true;
constexpr bool poolsForgetAnEarlyThreshold = true;
constexpr bool releaseMayKeepMemory = true;
constexpr bool readMostlyMakesCopies = false;
constexpr const char* legacyIpcVariable = "HSA_ENABLE_IPC_MODE_LEGACY";

}  // namespace perf::platform
