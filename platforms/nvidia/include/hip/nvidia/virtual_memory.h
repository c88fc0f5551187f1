// Virtual memory management, which CUDA offers only in its driver API.
#pragma once

#include "hip/nvidia/driver.h"
#include "hip/nvidia/pools.h"

namespace hipnv {
struct PhysicalMemory;
}  // namespace hipnv

// The handle is a pointer in HIP, and an integer of the same size in CUDA.
using hipMemGenericAllocationHandle_t = hipnv::PhysicalMemory*;
using hipMemAllocationGranularity_flags = CUmemAllocationGranularity_flags;

#define hipMemAllocationGranularityMinimum CU_MEM_ALLOC_GRANULARITY_MINIMUM
#define hipMemAllocationGranularityRecommended CU_MEM_ALLOC_GRANULARITY_RECOMMENDED

// This is CUmemAllocationProp, with the runtime API's types, which HIP uses for pools as well.
struct hipMemAllocationProp {
  hipMemAllocationType type;
  union {
    hipMemAllocationHandleType requestedHandleType;
    hipMemAllocationHandleType requestedHandleTypes;
  };
  hipMemLocation location;
  void* win32HandleMetaData;
  decltype(CUmemAllocationProp::allocFlags) allocFlags;
};

namespace hipnv {

// Passes a structure to the driver API, whose own type for it has the same layout.
template <typename DriverType, typename HipType>
DriverType* asDriverType(HipType* pointer) {
  static_assert(sizeof(DriverType) == sizeof(HipType));
  return reinterpret_cast<DriverType*>(pointer);
}

inline CUmemGenericAllocationHandle number(hipMemGenericAllocationHandle_t handle) {
  return reinterpret_cast<CUmemGenericAllocationHandle>(handle);
}

}  // namespace hipnv

inline cudaError_t hipMemGetAllocationGranularity(size_t* bytes,
                                                  const hipMemAllocationProp* properties,
                                                  hipMemAllocationGranularity_flags option) {
  HIPNV_RETURN_DRIVER_CALL(cuMemGetAllocationGranularity, bytes,
                           hipnv::asDriverType<const CUmemAllocationProp>(properties), option);
}

inline cudaError_t hipMemAddressReserve(void** data, size_t bytes, size_t alignment, void* hint,
                                        unsigned long long flags) {
  HIPNV_RETURN_DRIVER_CALL(cuMemAddressReserve, hipnv::asDriverType<CUdeviceptr>(data), bytes,
                           alignment, hipnv::address(hint), flags);
}

inline cudaError_t hipMemAddressFree(void* data, size_t bytes) {
  HIPNV_RETURN_DRIVER_CALL(cuMemAddressFree, hipnv::address(data), bytes);
}

inline cudaError_t hipMemCreate(hipMemGenericAllocationHandle_t* handle, size_t bytes,
                                const hipMemAllocationProp* properties, unsigned long long flags) {
  HIPNV_RETURN_DRIVER_CALL(cuMemCreate, hipnv::asDriverType<CUmemGenericAllocationHandle>(handle),
                           bytes, hipnv::asDriverType<const CUmemAllocationProp>(properties),
                           flags);
}

inline cudaError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) {
  HIPNV_RETURN_DRIVER_CALL(cuMemRelease, hipnv::number(handle));
}

inline cudaError_t hipMemMap(void* data, size_t bytes, size_t offset,
                             hipMemGenericAllocationHandle_t handle, unsigned long long flags) {
  HIPNV_RETURN_DRIVER_CALL(cuMemMap, hipnv::address(data), bytes, offset, hipnv::number(handle),
                           flags);
}

inline cudaError_t hipMemUnmap(void* data, size_t bytes) {
  HIPNV_RETURN_DRIVER_CALL(cuMemUnmap, hipnv::address(data), bytes);
}

inline cudaError_t hipMemSetAccess(void* data, size_t bytes, const hipMemAccessDesc* list,
                                   size_t count) {
  HIPNV_RETURN_DRIVER_CALL(cuMemSetAccess, hipnv::address(data), bytes,
                           hipnv::asDriverType<const CUmemAccessDesc>(list), count);
}

inline cudaError_t hipMemGetAccess(unsigned long long* flags, const hipMemLocation* location,
                                   void* data) {
  HIPNV_RETURN_DRIVER_CALL(cuMemGetAccess, flags,
                           hipnv::asDriverType<const CUmemLocation>(location),
                           hipnv::address(data));
}

inline cudaError_t hipMemRetainAllocationHandle(hipMemGenericAllocationHandle_t* handle,
                                                void* data) {
  HIPNV_RETURN_DRIVER_CALL(cuMemRetainAllocationHandle,
                           hipnv::asDriverType<CUmemGenericAllocationHandle>(handle), data);
}

inline cudaError_t hipMemGetAllocationPropertiesFromHandle(hipMemAllocationProp* properties,
                                                           hipMemGenericAllocationHandle_t handle) {
  HIPNV_RETURN_DRIVER_CALL(cuMemGetAllocationPropertiesFromHandle,
                           hipnv::asDriverType<CUmemAllocationProp>(properties),
                           hipnv::number(handle));
}

inline cudaError_t hipMemExportToShareableHandle(void* shared,
                                                 hipMemGenericAllocationHandle_t handle,
                                                 hipMemAllocationHandleType type,
                                                 unsigned long long flags) {
  HIPNV_RETURN_DRIVER_CALL(cuMemExportToShareableHandle, shared, hipnv::number(handle),
                           static_cast<CUmemAllocationHandleType>(type), flags);
}

inline cudaError_t hipMemImportFromShareableHandle(hipMemGenericAllocationHandle_t* handle,
                                                   void* shared, hipMemAllocationHandleType type) {
  HIPNV_RETURN_DRIVER_CALL(cuMemImportFromShareableHandle,
                           hipnv::asDriverType<CUmemGenericAllocationHandle>(handle), shared,
                           static_cast<CUmemAllocationHandleType>(type));
}
