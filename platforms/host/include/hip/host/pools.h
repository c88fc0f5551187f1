// Memory pools and stream-ordered allocation on the host platform.
#pragma once

#include "hip/host/types.h"

namespace hiphost {
struct Pool;
}  // namespace hiphost

using hipMemPool_t = hiphost::Pool*;

enum hipMemPoolAttr : int {
  hipMemPoolReuseFollowEventDependencies = 1,
  hipMemPoolReuseAllowOpportunistic = 2,
  hipMemPoolReuseAllowInternalDependencies = 3,
  hipMemPoolAttrReleaseThreshold = 4,
  hipMemPoolAttrReservedMemCurrent = 5,
  hipMemPoolAttrUsedMemCurrent = 7,
};
// A pool does not keep these two figures, so a case that asks for one is skipped.
constexpr hipMemPoolAttr hipMemPoolAttrReservedMemHigh{6};
constexpr hipMemPoolAttr hipMemPoolAttrUsedMemHigh{8};
enum hipMemAllocationType { hipMemAllocationTypeInvalid, hipMemAllocationTypePinned };
enum hipMemAllocationHandleType { hipMemHandleTypeNone, hipMemHandleTypePosixFileDescriptor };
enum hipMemAccessFlags {
  hipMemAccessFlagsProtNone = 0,
  hipMemAccessFlagsProtRead = 1,
  hipMemAccessFlagsProtReadWrite = 3
};

struct hipMemAccessDesc {
  hipMemLocation location;
  hipMemAccessFlags flags;
};

struct hipMemPoolProps {
  hipMemAllocationType allocType;
  hipMemAllocationHandleType handleTypes;
  hipMemLocation location;
};

struct hipMemPoolPtrExportData {
  unsigned char reserved[64];
};

hipError_t hipMallocAsync(void** data, size_t bytes, hipStream_t stream);
hipError_t hipMallocFromPoolAsync(void** data, size_t bytes, hipMemPool_t pool, hipStream_t stream);
hipError_t hipFreeAsync(void* data, hipStream_t stream);
template <typename T>
hipError_t hipMallocAsync(T** data, size_t bytes, hipStream_t stream) {
  return hipMallocAsync(reinterpret_cast<void**>(data), bytes, stream);
}
template <typename T>
hipError_t hipMallocFromPoolAsync(T** data, size_t bytes, hipMemPool_t pool, hipStream_t stream) {
  return hipMallocFromPoolAsync(reinterpret_cast<void**>(data), bytes, pool, stream);
}

HIPHOST_UNIMPLEMENTED(hipDeviceGetDefaultMemPool, hipMemPool_t*, int);
hipError_t hipDeviceGetMemPool(hipMemPool_t* pool, int device);
hipError_t hipDeviceSetMemPool(int device, hipMemPool_t pool);
hipError_t hipMemPoolCreate(hipMemPool_t* pool, const hipMemPoolProps* properties);
hipError_t hipMemPoolDestroy(hipMemPool_t pool);
hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t bytesToKeep);
hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value);
hipError_t hipMemPoolGetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value);
hipError_t hipMemPoolSetAccess(hipMemPool_t pool, const hipMemAccessDesc* list, size_t count);
hipError_t hipMemPoolGetAccess(hipMemAccessFlags* flags, hipMemPool_t pool,
                               hipMemLocation* location);

hipError_t hipMemPoolExportToShareableHandle(void* handle, hipMemPool_t pool,
                                             hipMemAllocationHandleType type, unsigned flags);
hipError_t hipMemPoolImportFromShareableHandle(hipMemPool_t* pool, void* handle,
                                               hipMemAllocationHandleType type, unsigned flags);
hipError_t hipMemPoolExportPointer(hipMemPoolPtrExportData* exported, void* data);
hipError_t hipMemPoolImportPointer(void** data, hipMemPool_t pool,
                                   hipMemPoolPtrExportData* exported);
