// What differs between the platforms. Benchmarks ask here, or the Device, and never for a vendor.
#pragma once

#include <hip/hip_runtime.h>

#include <string_view>

namespace perf::platform {

#if defined(HIPPERF_PLATFORM_AMD)
constexpr const char* name = "amd";
constexpr const char* runtimeLibrary = "libamdhip64";
#elif defined(HIPPERF_PLATFORM_NVIDIA)
constexpr const char* name = "nvidia";
constexpr const char* runtimeLibrary = "libcuda.so";
#else
constexpr const char* name = "host";
constexpr const char* runtimeLibrary = "";
#endif

constexpr bool isGpu = std::string_view(name) != "host";

// The address by which calls such as hipLaunchKernel know a kernel.
template <typename... Parameters>
const void* kernelAddress(void (*kernel)(Parameters...)) {
#if defined(HIPPERF_PLATFORM_HOST)
  return hiphost::declareKernel(kernel);
#else
  return reinterpret_cast<const void*>(kernel);
#endif
}

// The heap from which kernels allocate. These are macros because a function that calls malloc
// would give every program a device heap.
#if defined(HIPPERF_PLATFORM_HOST)
#define HIP_HEAP_MALLOC(bytes) hiphost::heapAllocate(bytes)
#define HIP_HEAP_FREE(data) hiphost::heapFree(data)
#else
#define HIP_HEAP_MALLOC(bytes) malloc(bytes)
#define HIP_HEAP_FREE(data) free(data)
#endif

// Accesses that tell the caches that the data will not be used again.
__device__ inline ulonglong2 loadStreaming(const ulonglong2* address) {
#if defined(__CUDA_ARCH__)
  return __ldcs(address);
#elif defined(__HIP_DEVICE_COMPILE__)
  const auto* words = reinterpret_cast<const unsigned long long*>(address);
  return make_ulonglong2(__builtin_nontemporal_load(words), __builtin_nontemporal_load(words + 1));
#else
  return *address;
#endif
}

__device__ inline void storeStreaming(ulonglong2* address, ulonglong2 value) {
#if defined(__CUDA_ARCH__)
  __stcs(address, value);
#elif defined(__HIP_DEVICE_COMPILE__)
  auto* words = reinterpret_cast<unsigned long long*>(address);
  __builtin_nontemporal_store(static_cast<unsigned long long>(value.x), words);
  __builtin_nontemporal_store(static_cast<unsigned long long>(value.y), words + 1);
#else
  *address = value;
#endif
}

// Before ROCm 5.5 the heap has no limit to set.
inline hipError_t setHeapBytes([[maybe_unused]] size_t bytes) {
#if defined(HIPPERF_PLATFORM_AMD) && HIP_VERSION < 50500000
  return hipSuccess;
#else
  return hipDeviceSetLimit(hipLimitMallocHeapSize, bytes);
#endif
}

// These two give hipErrorNotSupported where the platform has no such memory.
inline hipError_t mallocFineGrained([[maybe_unused]] void** data, [[maybe_unused]] size_t bytes) {
#if defined(HIPPERF_PLATFORM_NVIDIA)
  return hipErrorNotSupported;
#else
  return hipExtMallocWithFlags(data, bytes, hipDeviceMallocFinegrained);
#endif
}

inline hipError_t mallocUncached([[maybe_unused]] void** data, [[maybe_unused]] size_t bytes) {
#if defined(HIPPERF_PLATFORM_HOST) || defined(hipDeviceMallocUncached)
  return hipExtMallocWithFlags(data, bytes, hipDeviceMallocUncached);
#else
  return hipErrorNotSupported;
#endif
}

// AMD's MI300 series has no image hardware, and so no arrays.
inline hipError_t getArraySupport(int* supported, [[maybe_unused]] int device) {
#if defined(HIPPERF_PLATFORM_AMD)
  return hipDeviceGetAttribute(supported, hipDeviceAttributeImageSupport, device);
#else
  *supported = 1;
  return hipSuccess;
#endif
}

// ROCm's 2D copies to and from an array go wrong without an error in two ways. They round the pitch
// down to whole elements. And before 6.1 they take a pointer into a device or pinned allocation for
// that allocation's start.
constexpr bool arrayCopiesTakeAnyPitch = std::string_view(name) != "amd";
#if defined(HIPPERF_PLATFORM_AMD) && HIP_VERSION < 60100000
constexpr bool arrayCopiesTakeInnerPointers = false;
#else
constexpr bool arrayCopiesTakeInnerPointers = true;
#endif

// From ROCm 5.6 on, hipMemcpyWithStream does not wait for a copy within a device.
constexpr bool copyWithStreamMayReturnEarly = std::string_view(name) != "nvidia";

// ROCm waits for the stream, and then fills pinned memory with the CPU, even in an Async call.
constexpr bool pinnedMemsetsBlock = std::string_view(name) == "amd";

// ROCm gives up a pool's free memory once there is more of it than is in use, whatever the pool's
// release threshold.
constexpr bool poolsMayShedFreeMemory = std::string_view(name) != "nvidia";

// Whether there are compute unit masks and hipExtLaunchKernel.
constexpr bool hasExtCalls = std::string_view(name) != "nvidia";

// What a device has of memory pools and of the calls that wait for a word or write one. A signal is
// eight bytes that a stream can wait for, and that the host and kernels can write.
#if defined(HIPPERF_PLATFORM_AMD)
inline hipError_t getPoolSupport(int* supported, int device) {
  return hipDeviceGetAttribute(supported, hipDeviceAttributeMemoryPoolsSupported, device);
}
inline hipError_t getPoolHandleTypes(int* types, [[maybe_unused]] int device) {
#if HIP_VERSION >= 60200000
  return hipDeviceGetAttribute(types, hipDeviceAttributeMemoryPoolSupportedHandleTypes, device);
#else
  *types = hipMemHandleTypeNone;
  return hipSuccess;
#endif
}
inline hipError_t getStreamValueSupport(int* supported, int device) {
  return hipDeviceGetAttribute(supported, hipDeviceAttributeCanUseStreamWaitValue, device);
}
constexpr auto getStreamValue64Support = getStreamValueSupport;
constexpr auto getWaitNorSupport = getStreamValueSupport;
inline hipError_t mallocSignal(void** data) {
  return hipExtMallocWithFlags(data, sizeof(uint64_t), hipMallocSignalMemory);
}
inline hipError_t freeSignal(void* data) { return hipFree(data); }
#else
inline hipError_t getStreamValueSupport(int* supported, int /*device*/) {
  *supported = 1;
  return hipSuccess;
}
inline hipError_t mallocSignal(void** data) { return hipHostMalloc(data, sizeof(uint64_t)); }
inline hipError_t freeSignal(void* data) { return hipHostFree(data); }
#endif

#if defined(HIPPERF_PLATFORM_NVIDIA)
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
#elif defined(HIPPERF_PLATFORM_HOST)
inline hipError_t getPoolHandleTypes(int* types, int /*device*/) {
  *types = hipMemHandleTypePosixFileDescriptor;
  return hipSuccess;
}
constexpr auto getPoolSupport = getStreamValueSupport;
constexpr auto getStreamValue64Support = getStreamValueSupport;
constexpr auto getWaitNorSupport = getStreamValueSupport;
#endif

// "gfx90a:sramecc+:xnack-" gives "gfx90a".
inline std::string_view chipOf(std::string_view architecture) {
  return architecture.substr(0, architecture.find(':'));
}

// Transfers per cycle of the memory clock that the runtime reports, or 0 where it is not known.
// NVIDIA reports a clock at half the data rate. AMD does so for HBM2, and reports a quarter on the
// MI300 series: 1.3 GHz and 8192 bits for the MI300X's 5.3 TB/s.
inline int memoryTransfersPerClock(std::string_view architecture) {
  const std::string_view chip = chipOf(architecture);
  if (chip == "gfx942") {
    return 4;
  }
  const bool hasHbm2 = chip == "gfx900" || chip == "gfx906" || chip == "gfx908" || chip == "gfx90a";
  return hasHbm2 || chip.substr(0, 3) == "sm_" ? 2 : 0;
}

// AMD's Infinity Cache lies beyond the L2 that the runtime reports. This is the most that a chip
// comes with, or 0.
inline size_t cacheBytesBeyondL2(std::string_view architecture) {
  constexpr struct {
    std::string_view chip;
    size_t mebibytes;
  } caches[] = {{"gfx940", 256},  {"gfx941", 256}, {"gfx942", 256}, {"gfx950", 256},
                {"gfx1030", 128}, {"gfx1031", 96}, {"gfx1032", 32}, {"gfx1034", 16},
                {"gfx1100", 96},  {"gfx1101", 64}, {"gfx1102", 32}, {"gfx1200", 32},
                {"gfx1201", 64}};
  for (const auto& cache : caches) {
    if (cache.chip == chipOf(architecture)) {
      return cache.mebibytes << 20;
    }
  }
  return 0;
}

}  // namespace perf::platform
