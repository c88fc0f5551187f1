// The calls for devices, memory, copies, streams, events and launches on the host platform.
#pragma once

#include "hip/host/types.h"

hipError_t hipInit(unsigned flags);
hipError_t hipDeviceGet(hipDevice_t* device, int ordinal);
hipError_t hipDeviceGetName(char* name, int length, hipDevice_t device);
hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t device);
hipError_t hipSetDeviceFlags(unsigned flags);
hipError_t hipGetDeviceFlags(unsigned* flags);
hipError_t hipGetDeviceCount(int* count);
hipError_t hipGetDevice(int* device);
hipError_t hipSetDevice(int device);
hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device);
hipError_t hipDeviceGetPCIBusId(char* text, int length, int device);
hipError_t hipDriverGetVersion(int* version);
hipError_t hipRuntimeGetVersion(int* version);
hipError_t hipDeviceCanAccessPeer(int* can, int device, int peer);
hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags);
hipError_t hipDeviceDisablePeerAccess(int peer);
hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value);
hipError_t hipDeviceGetLimit(size_t* value, hipLimit_t limit);
// The waits have C linkage, as on a GPU, because the linker wraps them by name.
extern "C" hipError_t hipDeviceSynchronize();
HIPHOST_UNIMPLEMENTED(hipDeviceReset, void);
HIPHOST_UNIMPLEMENTED(hipDeviceGetByPCIBusId, int*, const char*);
HIPHOST_UNIMPLEMENTED(hipDeviceGetP2PAttribute, int*, hipDeviceP2PAttr, int, int);
HIPHOST_UNIMPLEMENTED(hipDeviceSetCacheConfig, hipFuncCache_t);
HIPHOST_UNIMPLEMENTED(hipDeviceGetCacheConfig, hipFuncCache_t*);

hipError_t hipMemGetInfo(size_t* freeBytes, size_t* totalBytes);
hipError_t hipMalloc(void** data, size_t bytes);
hipError_t hipExtMallocWithFlags(void** data, size_t bytes, unsigned flags);
hipError_t hipMallocManaged(void** data, size_t bytes, unsigned flags = hipMemAttachGlobal);
hipError_t hipMallocPitch(void** data, size_t* pitch, size_t width, size_t height);
hipError_t hipMalloc3D(hipPitchedPtr* data, hipExtent extent);
hipError_t hipFree(void* data);
hipError_t hipHostMalloc(void** data, size_t bytes, unsigned flags = hipHostMallocDefault);
hipError_t hipHostFree(void* data);
hipError_t hipHostRegister(void* data, size_t bytes, unsigned flags);
hipError_t hipHostUnregister(void* data);
hipError_t hipHostGetDevicePointer(void** deviceData, void* data, unsigned flags);
hipError_t hipMemPrefetchAsync(const void* data, size_t bytes, int device,
                               hipStream_t stream = nullptr);
hipError_t hipMallocArray(hipArray_t* array, const hipChannelFormatDesc* format, size_t width,
                          size_t height = 0, unsigned flags = hipArrayDefault);
hipError_t hipFreeArray(hipArray_t array);
hipError_t hipGetSymbolAddress(void** data, const void* symbol);
hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* data);
HIPHOST_UNIMPLEMENTED(hipGetSymbolSize, size_t*, const void*);
HIPHOST_UNIMPLEMENTED(hipHostGetFlags, unsigned*, void*);
HIPHOST_UNIMPLEMENTED(hipMalloc3DArray, hipArray_t*, const hipChannelFormatDesc*, hipExtent,
                      unsigned);
HIPHOST_UNIMPLEMENTED(hipMemGetAddressRange, hipDeviceptr_t*, size_t*, hipDeviceptr_t);
hipError_t hipMemAdvise(const void* data, size_t bytes, hipMemoryAdvise advice, int device);
HIPHOST_UNIMPLEMENTED(hipMemRangeGetAttribute, void*, size_t, hipMemRangeAttribute, const void*,
                      size_t);
HIPHOST_UNIMPLEMENTED(hipMemRangeGetAttributes, void**, size_t*, hipMemRangeAttribute*, size_t,
                      const void*, size_t);
hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t* handle, void* data);
hipError_t hipIpcOpenMemHandle(void** data, hipIpcMemHandle_t handle, unsigned flags);
hipError_t hipIpcCloseMemHandle(void* data);

template <typename T>
hipError_t hipMalloc(T** data, size_t bytes) {
  return hipMalloc(reinterpret_cast<void**>(data), bytes);
}
template <typename T>
hipError_t hipMallocManaged(T** data, size_t bytes, unsigned flags = hipMemAttachGlobal) {
  return hipMallocManaged(reinterpret_cast<void**>(data), bytes, flags);
}
template <typename T>
hipError_t hipHostMalloc(T** data, size_t bytes, unsigned flags = hipHostMallocDefault) {
  return hipHostMalloc(reinterpret_cast<void**>(data), bytes, flags);
}
template <typename T>
hipError_t hipMallocPitch(T** data, size_t* pitch, size_t width, size_t height) {
  return hipMallocPitch(reinterpret_cast<void**>(data), pitch, width, height);
}

// These are other names for hipHostMalloc and hipHostFree.
template <typename T>
hipError_t hipHostAlloc(T** data, size_t bytes, unsigned flags) {
  return hipHostMalloc(data, bytes, flags);
}
template <typename T>
hipError_t hipMallocHost(T** data, size_t bytes) {
  return hipHostMalloc(data, bytes);
}
inline hipError_t hipFreeHost(void* data) { return hipHostFree(data); }

namespace hiphost {
// Registers a global variable as device memory. On a GPU, the compiler does this.
const void* declareSymbol(void* data, size_t bytes);
}  // namespace hiphost
#define HIP_SYMBOL(variable) ::hiphost::declareSymbol(&(variable), sizeof(variable))

hipError_t hipMemcpy(void* dst, const void* src, size_t bytes, hipMemcpyKind kind);
hipError_t hipMemcpyAsync(void* dst, const void* src, size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream = nullptr);
hipError_t hipMemcpyWithStream(void* dst, const void* src, size_t bytes, hipMemcpyKind kind,
                               hipStream_t stream);
hipError_t hipMemcpyPeer(void* dst, int dstDevice, const void* src, int srcDevice, size_t bytes);
hipError_t hipMemcpyPeerAsync(void* dst, int dstDevice, const void* src, int srcDevice,
                              size_t bytes, hipStream_t stream = nullptr);
hipError_t hipMemcpyHtoD(hipDeviceptr_t dst, const void* src, size_t bytes);
hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t dst, const void* src, size_t bytes,
                              hipStream_t stream);
hipError_t hipMemcpyDtoH(void* dst, hipDeviceptr_t src, size_t bytes);
hipError_t hipMemcpyDtoHAsync(void* dst, hipDeviceptr_t src, size_t bytes, hipStream_t stream);
hipError_t hipMemcpyDtoD(hipDeviceptr_t dst, hipDeviceptr_t src, size_t bytes);
hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t dst, hipDeviceptr_t src, size_t bytes,
                              hipStream_t stream);
hipError_t hipMemcpyHtoA(hipArray_t dst, size_t offset, const void* src, size_t bytes);
hipError_t hipMemcpyAtoH(void* dst, hipArray_t src, size_t offset, size_t bytes);
hipError_t hipMemcpyToSymbol(const void* symbol, const void* src, size_t bytes, size_t offset = 0,
                             hipMemcpyKind kind = hipMemcpyHostToDevice);
hipError_t hipMemcpyToSymbolAsync(const void* symbol, const void* src, size_t bytes, size_t offset,
                                  hipMemcpyKind kind, hipStream_t stream = nullptr);
hipError_t hipMemcpyFromSymbol(void* dst, const void* symbol, size_t bytes, size_t offset = 0,
                               hipMemcpyKind kind = hipMemcpyDeviceToHost);
hipError_t hipMemcpyFromSymbolAsync(void* dst, const void* symbol, size_t bytes, size_t offset,
                                    hipMemcpyKind kind, hipStream_t stream = nullptr);
hipError_t hipMemcpy2D(void* dst, size_t dstPitch, const void* src, size_t srcPitch, size_t width,
                       size_t height, hipMemcpyKind kind);
hipError_t hipMemcpy2DAsync(void* dst, size_t dstPitch, const void* src, size_t srcPitch,
                            size_t width, size_t height, hipMemcpyKind kind,
                            hipStream_t stream = nullptr);
hipError_t hipMemcpyParam2D(const hip_Memcpy2D* copy);
hipError_t hipMemcpyParam2DAsync(const hip_Memcpy2D* copy, hipStream_t stream = nullptr);
hipError_t hipMemcpy2DToArray(hipArray_t dst, size_t x, size_t y, const void* src, size_t srcPitch,
                              size_t width, size_t height, hipMemcpyKind kind);
hipError_t hipMemcpy2DToArrayAsync(hipArray_t dst, size_t x, size_t y, const void* src,
                                   size_t srcPitch, size_t width, size_t height, hipMemcpyKind kind,
                                   hipStream_t stream = nullptr);
hipError_t hipMemcpy2DFromArray(void* dst, size_t dstPitch, hipArray_t src, size_t x, size_t y,
                                size_t width, size_t height, hipMemcpyKind kind);
hipError_t hipMemcpy2DFromArrayAsync(void* dst, size_t dstPitch, hipArray_t src, size_t x, size_t y,
                                     size_t width, size_t height, hipMemcpyKind kind,
                                     hipStream_t stream = nullptr);
hipError_t hipMemcpy3D(const hipMemcpy3DParms* copy);
hipError_t hipMemcpy3DAsync(const hipMemcpy3DParms* copy, hipStream_t stream = nullptr);
hipError_t hipMemcpyBatchAsync(void** dsts, void** srcs, size_t* sizes, size_t count,
                               hipMemcpyAttributes* attributes, size_t* attributeStarts,
                               size_t attributeCount, size_t* failedIndex,
                               hipStream_t stream = nullptr);

hipError_t hipMemset(void* dst, int value, size_t bytes);
hipError_t hipMemsetAsync(void* dst, int value, size_t bytes, hipStream_t stream = nullptr);
hipError_t hipMemsetD8(hipDeviceptr_t dst, unsigned char value, size_t count);
hipError_t hipMemsetD8Async(hipDeviceptr_t dst, unsigned char value, size_t count,
                            hipStream_t stream = nullptr);
hipError_t hipMemsetD16(hipDeviceptr_t dst, unsigned short value, size_t count);
hipError_t hipMemsetD16Async(hipDeviceptr_t dst, unsigned short value, size_t count,
                             hipStream_t stream = nullptr);
hipError_t hipMemsetD32(hipDeviceptr_t dst, int value, size_t count);
hipError_t hipMemsetD32Async(hipDeviceptr_t dst, int value, size_t count,
                             hipStream_t stream = nullptr);
hipError_t hipMemset2D(void* dst, size_t pitch, int value, size_t width, size_t height);
hipError_t hipMemset2DAsync(void* dst, size_t pitch, int value, size_t width, size_t height,
                            hipStream_t stream = nullptr);
hipError_t hipMemset3D(hipPitchedPtr dst, int value, hipExtent extent);
hipError_t hipMemset3DAsync(hipPitchedPtr dst, int value, hipExtent extent,
                            hipStream_t stream = nullptr);

hipError_t hipStreamCreate(hipStream_t* stream);
hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags);
hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority);
hipError_t hipStreamDestroy(hipStream_t stream);
extern "C" hipError_t hipStreamSynchronize(hipStream_t stream);
extern "C" hipError_t hipStreamQuery(hipStream_t stream);
hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags);
hipError_t hipStreamGetPriority(hipStream_t stream, int* priority);
hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest);
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags = 0);
hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* userData,
                                unsigned flags);
hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void* userData);
HIPHOST_UNIMPLEMENTED(hipStreamAttachMemAsync, hipStream_t, void*, size_t = 0,
                      unsigned = hipMemAttachSingle);

hipError_t hipEventCreate(hipEvent_t* event);
hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags);
hipError_t hipEventDestroy(hipEvent_t event);
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream = nullptr);
extern "C" hipError_t hipEventSynchronize(hipEvent_t event);
extern "C" hipError_t hipEventQuery(hipEvent_t event);
hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop);
hipError_t hipIpcGetEventHandle(hipIpcEventHandle_t* handle, hipEvent_t event);
hipError_t hipIpcOpenEventHandle(hipEvent_t* event, hipIpcEventHandle_t handle);

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* kernel);
hipError_t hipLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                           size_t sharedBytes, hipStream_t stream);
hipError_t hipLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                      unsigned sharedBytes, hipStream_t stream);
HIPHOST_UNIMPLEMENTED(hipFuncSetAttribute, const void*, hipFuncAttribute, int);
HIPHOST_UNIMPLEMENTED(hipFuncSetCacheConfig, const void*, hipFuncCache_t);
template <typename Kernel>
HIPHOST_UNIMPLEMENTED(hipOccupancyMaxActiveBlocksPerMultiprocessor, int*, Kernel, int, size_t);
template <typename Kernel>
HIPHOST_UNIMPLEMENTED(hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int*, Kernel, int,
                      size_t, unsigned);
template <typename Kernel>
HIPHOST_UNIMPLEMENTED(hipOccupancyMaxPotentialBlockSize, int*, int*, Kernel, size_t = 0, int = 0);
