// Virtual memory management, which the host platform declares and does not implement.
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

HIPHOST_UNIMPLEMENTED(hipMemGetAllocationGranularity, size_t*, const hipMemAllocationProp*,
                      hipMemAllocationGranularity_flags);
HIPHOST_UNIMPLEMENTED(hipMemAddressReserve, void**, size_t, size_t, void*, unsigned long long);
HIPHOST_UNIMPLEMENTED(hipMemAddressFree, void*, size_t);
HIPHOST_UNIMPLEMENTED(hipMemCreate, hipMemGenericAllocationHandle_t*, size_t,
                      const hipMemAllocationProp*, unsigned long long);
HIPHOST_UNIMPLEMENTED(hipMemRelease, hipMemGenericAllocationHandle_t);
HIPHOST_UNIMPLEMENTED(hipMemMap, void*, size_t, size_t, hipMemGenericAllocationHandle_t,
                      unsigned long long);
HIPHOST_UNIMPLEMENTED(hipMemUnmap, void*, size_t);
HIPHOST_UNIMPLEMENTED(hipMemSetAccess, void*, size_t, const hipMemAccessDesc*, size_t);
HIPHOST_UNIMPLEMENTED(hipMemGetAccess, unsigned long long*, const hipMemLocation*, void*);
HIPHOST_UNIMPLEMENTED(hipMemRetainAllocationHandle, hipMemGenericAllocationHandle_t*, void*);
HIPHOST_UNIMPLEMENTED(hipMemGetAllocationPropertiesFromHandle, hipMemAllocationProp*,
                      hipMemGenericAllocationHandle_t);
HIPHOST_UNIMPLEMENTED(hipMemExportToShareableHandle, void*, hipMemGenericAllocationHandle_t,
                      hipMemAllocationHandleType, unsigned long long);
HIPHOST_UNIMPLEMENTED(hipMemImportFromShareableHandle, hipMemGenericAllocationHandle_t*, void*,
                      hipMemAllocationHandleType);
