// Virtual memory management on the host platform.
#pragma once

#include "hip/host/pools.h"

namespace hiphost {
struct PhysicalMemory;
}  // namespace hiphost

using hipMemGenericAllocationHandle_t = hiphost::PhysicalMemory*;

enum hipMemAllocationGranularity_flags {
  hipMemAllocationGranularityMinimum,
  hipMemAllocationGranularityRecommended,
};

struct hipMemAllocationProp {
  hipMemAllocationType type;
  union {
    hipMemAllocationHandleType requestedHandleType;
    hipMemAllocationHandleType requestedHandleTypes;
  };
  hipMemLocation location;
  void* win32HandleMetaData;
  struct {
    unsigned char compressionType;
    unsigned char gpuDirectRDMACapable;
    unsigned short usage;
  } allocFlags;
};

hipError_t hipMemGetAllocationGranularity(size_t* bytes, const hipMemAllocationProp* properties,
                                          hipMemAllocationGranularity_flags option);
hipError_t hipMemAddressReserve(void** data, size_t bytes, size_t alignment, void* hint,
                                unsigned long long flags);
hipError_t hipMemAddressFree(void* data, size_t bytes);
hipError_t hipMemCreate(hipMemGenericAllocationHandle_t* handle, size_t bytes,
                        const hipMemAllocationProp* properties, unsigned long long flags);
hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle);
hipError_t hipMemMap(void* data, size_t bytes, size_t offset,
                     hipMemGenericAllocationHandle_t handle, unsigned long long flags);
hipError_t hipMemUnmap(void* data, size_t bytes);
hipError_t hipMemSetAccess(void* data, size_t bytes, const hipMemAccessDesc* list, size_t count);
HIPHOST_UNIMPLEMENTED(hipMemGetAccess, unsigned long long*, const hipMemLocation*, void*);
HIPHOST_UNIMPLEMENTED(hipMemRetainAllocationHandle, hipMemGenericAllocationHandle_t*, void*);
HIPHOST_UNIMPLEMENTED(hipMemGetAllocationPropertiesFromHandle, hipMemAllocationProp*,
                      hipMemGenericAllocationHandle_t);
HIPHOST_UNIMPLEMENTED(hipMemExportToShareableHandle, void*, hipMemGenericAllocationHandle_t,
                      hipMemAllocationHandleType, unsigned long long);
HIPHOST_UNIMPLEMENTED(hipMemImportFromShareableHandle, hipMemGenericAllocationHandle_t*, void*,
                      hipMemAllocationHandleType);
