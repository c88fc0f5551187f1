// Allocation, managed memory, and sharing memory with another process.
#pragma once

#include "hip/nvidia/driver.h"

using hipDeviceptr_t = void*;
using hipArray = cudaArray;
using hipArray_t = cudaArray_t;
using hipChannelFormatDesc = cudaChannelFormatDesc;
using hipExtent = cudaExtent;
using hipPitchedPtr = cudaPitchedPtr;
using hipPos = cudaPos;
using hipChannelFormatKind = cudaChannelFormatKind;
using hipMemoryAdvise = cudaMemoryAdvise;
using hipMemRangeAttribute = cudaMemRangeAttribute;
using hipIpcMemHandle_t = cudaIpcMemHandle_t;

#define hipMemGetInfo cudaMemGetInfo
#define hipMalloc cudaMalloc
#define hipMallocManaged cudaMallocManaged
#define hipMallocPitch cudaMallocPitch
#define hipMalloc3D cudaMalloc3D
#define hipMallocArray cudaMallocArray
#define hipFree cudaFree
#define hipFreeArray cudaFreeArray
#define hipHostRegister cudaHostRegister
#define hipHostUnregister cudaHostUnregister
#define hipHostGetDevicePointer cudaHostGetDevicePointer
#define hipGetSymbolAddress cudaGetSymbolAddress
#define hipCreateChannelDesc cudaCreateChannelDesc
#define hipChannelFormatKindSigned cudaChannelFormatKindSigned
#define hipChannelFormatKindUnsigned cudaChannelFormatKindUnsigned
#define hipChannelFormatKindFloat cudaChannelFormatKindFloat
#define hipArrayDefault cudaArrayDefault
#define hipCpuDeviceId cudaCpuDeviceId
#define hipMemAttachGlobal cudaMemAttachGlobal
#define hipHostRegisterDefault cudaHostRegisterDefault
#define hipHostRegisterPortable cudaHostRegisterPortable
#define hipHostRegisterMapped cudaHostRegisterMapped
#define hipHostFree cudaFreeHost
#define hipFreeHost cudaFreeHost
#define hipMallocHost cudaMallocHost
#define hipHostAlloc cudaHostAlloc
#define hipHostGetFlags cudaHostGetFlags
#define hipMalloc3DArray cudaMalloc3DArray
#define hipGetSymbolSize cudaGetSymbolSize
#define hipInvalidDeviceId cudaInvalidDeviceId
#define hipMemAttachHost cudaMemAttachHost
#define hipMemAttachSingle cudaMemAttachSingle
#define hipHostRegisterIoMemory cudaHostRegisterIoMemory
#define hipHostRegisterReadOnly cudaHostRegisterReadOnly
#define make_hipExtent make_cudaExtent
#define make_hipPitchedPtr make_cudaPitchedPtr
#define make_hipPos make_cudaPos
#define HIP_SYMBOL(variable) variable

#define hipMemAdviseSetReadMostly cudaMemAdviseSetReadMostly
#define hipMemAdviseUnsetReadMostly cudaMemAdviseUnsetReadMostly
#define hipMemAdviseSetPreferredLocation cudaMemAdviseSetPreferredLocation
#define hipMemAdviseUnsetPreferredLocation cudaMemAdviseUnsetPreferredLocation
#define hipMemAdviseSetAccessedBy cudaMemAdviseSetAccessedBy
#define hipMemAdviseUnsetAccessedBy cudaMemAdviseUnsetAccessedBy
#define hipMemRangeAttributeReadMostly cudaMemRangeAttributeReadMostly
#define hipMemRangeAttributePreferredLocation cudaMemRangeAttributePreferredLocation
#define hipMemRangeAttributeAccessedBy cudaMemRangeAttributeAccessedBy
#define hipMemRangeAttributeLastPrefetchLocation cudaMemRangeAttributeLastPrefetchLocation
#define hipMemRangeGetAttribute cudaMemRangeGetAttribute
#define hipMemRangeGetAttributes cudaMemRangeGetAttributes

#define hipIpcMemLazyEnablePeerAccess cudaIpcMemLazyEnablePeerAccess
#define hipIpcGetMemHandle cudaIpcGetMemHandle
#define hipIpcOpenMemHandle cudaIpcOpenMemHandle
#define hipIpcCloseMemHandle cudaIpcCloseMemHandle

#define hipHostAllocDefault cudaHostAllocDefault
#define hipHostAllocPortable cudaHostAllocPortable
#define hipHostAllocMapped cudaHostAllocMapped
#define hipHostAllocWriteCombined cudaHostAllocWriteCombined
#define hipHostMallocDefault cudaHostAllocDefault
#define hipHostMallocPortable cudaHostAllocPortable
#define hipHostMallocMapped cudaHostAllocMapped
#define hipHostMallocWriteCombined cudaHostAllocWriteCombined
// CUDA has one kind of pinned memory, and it follows the thread's NUMA policy.
#define hipHostMallocCoherent 0U
#define hipHostMallocNonCoherent 0U
#define hipHostMallocNumaUser 0U

template <typename T>
cudaError_t hipHostMalloc(T** data, size_t bytes, unsigned flags = hipHostMallocDefault) {
  return cudaHostAlloc(reinterpret_cast<void**>(data), bytes, flags);
}

namespace hipnv {

// CUDA 13 takes a location where HIP and CUDA 12 take a device's number.
#if CUDART_VERSION >= 13000
inline cudaMemLocation locationOf(int device) {
  cudaMemLocation location{};
  location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = device == cudaCpuDeviceId ? 0 : device;
  return location;
}
#else
inline int locationOf(int device) { return device; }
#endif

}  // namespace hipnv

inline cudaError_t hipMemAdvise(const void* data, size_t bytes, hipMemoryAdvise advice,
                                int device) {
  return cudaMemAdvise(data, bytes, advice, hipnv::locationOf(device));
}

inline cudaError_t hipMemPrefetchAsync(const void* data, size_t bytes, int device,
                                       cudaStream_t stream = nullptr) {
#if CUDART_VERSION >= 13000
  return cudaMemPrefetchAsync(data, bytes, hipnv::locationOf(device), 0, stream);
#else
  return cudaMemPrefetchAsync(data, bytes, device, stream);
#endif
}

inline cudaError_t hipMemGetAddressRange(hipDeviceptr_t* start, size_t* bytes,
                                         hipDeviceptr_t data) {
  HIPNV_RETURN_DRIVER_CALL(cuMemGetAddressRange, reinterpret_cast<CUdeviceptr*>(start), bytes,
                           hipnv::address(data));
}

// The values are the driver API's, which hip_Memcpy2D passes on. That API lacks the first and last.
enum hipMemoryType {
  hipMemoryTypeUnregistered = 0,
  hipMemoryTypeHost = CU_MEMORYTYPE_HOST,
  hipMemoryTypeDevice = CU_MEMORYTYPE_DEVICE,
  hipMemoryTypeArray = CU_MEMORYTYPE_ARRAY,
  hipMemoryTypeUnified = CU_MEMORYTYPE_UNIFIED,
  hipMemoryTypeManaged,
};

struct hipPointerAttribute_t {
  hipMemoryType type;
  int device;
  void* devicePointer;
  void* hostPointer;
  int isManaged;
};

inline cudaError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* data) {
  cudaPointerAttributes found{};
  const cudaError_t error =
      cudaPointerGetAttributes(attributes == nullptr ? nullptr : &found, data);
  if (error == cudaSuccess) {
    const bool managed = found.type == cudaMemoryTypeManaged;
    *attributes = {managed ? hipMemoryTypeManaged : static_cast<hipMemoryType>(found.type),
                   found.device, found.devicePointer, found.hostPointer, managed ? 1 : 0};
  }
  return error;
}
