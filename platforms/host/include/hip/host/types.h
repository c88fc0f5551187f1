// The types and constants of the host platform.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "hip/host/errors.h"

enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault,
};

enum hipMemoryType {
  hipMemoryTypeUnregistered,
  hipMemoryTypeHost,
  hipMemoryTypeDevice,
  hipMemoryTypeArray,
  hipMemoryTypeUnified,
  hipMemoryTypeManaged,
};
enum hipLimit_t {
  hipLimitStackSize,
  hipLimitPrintfFifoSize,
  hipLimitMallocHeapSize,
};
enum hipFuncCache_t {
  hipFuncCachePreferNone,
  hipFuncCachePreferShared,
  hipFuncCachePreferL1,
  hipFuncCachePreferEqual,
};
enum hipFuncAttribute {
  hipFuncAttributeMaxDynamicSharedMemorySize,
  hipFuncAttributePreferredSharedMemoryCarveout,
};
enum hipDeviceP2PAttr {
  hipDevP2PAttrPerformanceRank,
  hipDevP2PAttrAccessSupported,
  hipDevP2PAttrNativeAtomicSupported,
};
enum hipMemoryAdvise {
  hipMemAdviseSetReadMostly,
  hipMemAdviseUnsetReadMostly,
  hipMemAdviseSetPreferredLocation,
  hipMemAdviseUnsetPreferredLocation,
  hipMemAdviseSetAccessedBy,
  hipMemAdviseUnsetAccessedBy,
};
enum hipMemRangeAttribute {
  hipMemRangeAttributeReadMostly,
  hipMemRangeAttributePreferredLocation,
  hipMemRangeAttributeAccessedBy,
  hipMemRangeAttributeLastPrefetchLocation,
};
enum hipMemcpySrcAccessOrder {
  hipMemcpySrcAccessOrderInvalid,
  hipMemcpySrcAccessOrderStream,
  hipMemcpySrcAccessOrderDuringApiCall,
  hipMemcpySrcAccessOrderAny,
};
enum hipMemLocationType { hipMemLocationTypeInvalid, hipMemLocationTypeDevice };
enum hipChannelFormatKind {
  hipChannelFormatKindSigned,
  hipChannelFormatKindUnsigned,
  hipChannelFormatKindFloat,
};

constexpr int hipCpuDeviceId = -1;
constexpr int hipInvalidDeviceId = -2;
constexpr unsigned hipArrayDefault = 0;
constexpr unsigned hipDeviceMallocDefault = 0;
constexpr unsigned hipDeviceMallocFinegrained = 1;
constexpr unsigned hipDeviceMallocUncached = 3;
constexpr unsigned hipDeviceScheduleAuto = 0;
constexpr unsigned hipDeviceScheduleSpin = 1;
constexpr unsigned hipDeviceScheduleYield = 2;
constexpr unsigned hipDeviceScheduleBlockingSync = 4;
constexpr unsigned hipDeviceScheduleMask = 7;
constexpr unsigned hipDeviceMapHost = 8;
constexpr unsigned hipDeviceLmemResizeToMax = 16;
constexpr unsigned hipEventDefault = 0;
constexpr unsigned hipEventBlockingSync = 1;
constexpr unsigned hipEventDisableTiming = 2;
constexpr unsigned hipEventInterprocess = 4;
constexpr unsigned hipEventDisableSystemFence = 0;
constexpr unsigned hipEventReleaseToDevice = 0;
constexpr unsigned hipEventReleaseToSystem = 0;
constexpr unsigned hipHostAllocDefault = 0;
constexpr unsigned hipHostAllocPortable = 1;
constexpr unsigned hipHostAllocMapped = 2;
constexpr unsigned hipHostAllocWriteCombined = 4;
constexpr unsigned hipHostMallocDefault = 0;
constexpr unsigned hipHostMallocPortable = 1;
constexpr unsigned hipHostMallocMapped = 2;
constexpr unsigned hipHostMallocWriteCombined = 4;
constexpr unsigned hipHostMallocNumaUser = 0x20000000;
constexpr unsigned hipHostMallocCoherent = 0x40000000;
constexpr unsigned hipHostMallocNonCoherent = 0x80000000;
constexpr unsigned hipHostRegisterDefault = 0;
constexpr unsigned hipHostRegisterPortable = 1;
constexpr unsigned hipHostRegisterMapped = 2;
constexpr unsigned hipHostRegisterIoMemory = 4;
constexpr unsigned hipHostRegisterReadOnly = 8;
constexpr unsigned hipIpcMemLazyEnablePeerAccess = 1;
constexpr unsigned hipMemAttachGlobal = 1;
constexpr unsigned hipMemAttachHost = 2;
constexpr unsigned hipMemAttachSingle = 4;
constexpr unsigned hipOccupancyDefault = 0;
constexpr unsigned hipOccupancyDisableCachingOverride = 1;
constexpr unsigned hipStreamDefault = 0;
constexpr unsigned hipStreamNonBlocking = 1;

namespace hiphost {
struct Stream;
struct Event;
}  // namespace hiphost

struct hipArray;
using hipArray_t = hipArray*;
using hipDeviceptr_t = void*;
using hipStream_t = hiphost::Stream*;
using hipEvent_t = hiphost::Event*;
using hipDevice_t = int;
using hipHostFn_t = void (*)(void*);
using hipStreamCallback_t = void (*)(hipStream_t, hipError_t, void*);

#define hipStreamPerThread (reinterpret_cast<hipStream_t>(2))

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

struct hipDeviceProp_t {
  char name[256];
  char gcnArchName[256];
  size_t totalGlobalMem;
  size_t sharedMemPerBlock;
  int clockRate;
  int memoryClockRate;
  int memoryBusWidth;
  int l2CacheSize;
  int multiProcessorCount;
  int maxThreadsPerBlock;
  int maxThreadsPerMultiProcessor;
  int maxTexture1D;
  int maxTexture2D[2];
  int warpSize;
  int pciDomainID;
  int pciBusID;
  int pciDeviceID;
  int integrated;
  int canMapHostMemory;
  int managedMemory;
  int concurrentManagedAccess;
  int cooperativeLaunch;
  int isLargeBar;
  size_t totalConstMem;
  size_t memPitch;
  size_t textureAlignment;
  size_t texturePitchAlignment;
  size_t sharedMemPerMultiprocessor;
  size_t sharedMemPerBlockOptin;
  int major;
  int minor;
  int regsPerBlock;
  int regsPerMultiprocessor;
  int maxThreadsDim[3];
  int maxGridSize[3];
  int maxBlocksPerMultiProcessor;
  int asyncEngineCount;
  int concurrentKernels;
  int unifiedAddressing;
  int pageableMemoryAccess;
  int isMultiGpuBoard;
  int ECCEnabled;
};

struct hipFuncAttributes {
  int maxThreadsPerBlock;
  int numRegs = 0;
  int maxDynamicSharedSizeBytes = 0;
  size_t sharedSizeBytes = 0;
  size_t constSizeBytes = 0;
  size_t localSizeBytes = 0;
};

struct hipPointerAttribute_t {
  hipMemoryType type;
  int device;
  void* devicePointer;
  void* hostPointer;
  int isManaged;
};

struct hipIpcMemHandle_t {
  char reserved[64];
};

struct hipIpcEventHandle_t {
  char reserved[64];
};

struct hipMemLocation {
  hipMemLocationType type;
  int id;
};

struct hipMemcpyAttributes {
  hipMemcpySrcAccessOrder srcAccessOrder;
  hipMemLocation srcLocHint;
  hipMemLocation dstLocHint;
  unsigned flags;
};

struct hipChannelFormatDesc {
  int x, y, z, w;
  hipChannelFormatKind f;
};

struct hipExtent {
  size_t width, height, depth;
};

struct hipPos {
  size_t x, y, z;
};

struct hipPitchedPtr {
  void* ptr;
  size_t pitch, xsize, ysize;
};

struct hipMemcpy3DParms {
  hipArray_t srcArray;
  hipPos srcPos;
  hipPitchedPtr srcPtr;
  hipArray_t dstArray;
  hipPos dstPos;
  hipPitchedPtr dstPtr;
  hipExtent extent;
  hipMemcpyKind kind;
};

struct hip_Memcpy2D {
  size_t srcXInBytes, srcY;
  hipMemoryType srcMemoryType;
  const void* srcHost;
  hipDeviceptr_t srcDevice;
  hipArray_t srcArray;
  size_t srcPitch;
  size_t dstXInBytes, dstY;
  hipMemoryType dstMemoryType;
  void* dstHost;
  hipDeviceptr_t dstDevice;
  hipArray_t dstArray;
  size_t dstPitch;
  size_t WidthInBytes, Height;
};

inline hipExtent make_hipExtent(size_t width, size_t height, size_t depth) {
  return {width, height, depth};
}
inline hipPos make_hipPos(size_t x, size_t y, size_t z) { return {x, y, z}; }
inline hipPitchedPtr make_hipPitchedPtr(void* data, size_t pitch, size_t width, size_t height) {
  return {data, pitch, width, height};
}
inline hipChannelFormatDesc hipCreateChannelDesc(int x, int y, int z, int w,
                                                 hipChannelFormatKind kind) {
  return {x, y, z, w, kind};
}
template <typename Number>
hipChannelFormatDesc hipCreateChannelDesc() {
  static_assert(std::is_arithmetic_v<Number>, "give a vector's format as five arguments");
  const hipChannelFormatKind integerKind =
      std::is_signed_v<Number> ? hipChannelFormatKindSigned : hipChannelFormatKindUnsigned;
  return {8 * sizeof(Number), 0, 0, 0,
          std::is_floating_point_v<Number> ? hipChannelFormatKindFloat : integerKind};
}
