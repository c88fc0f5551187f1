// Copies and memsets.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "hip/nvidia/driver.h"
#include "hip/nvidia/memory.h"

using hipMemcpyKind = cudaMemcpyKind;
using hipMemcpy3DParms = cudaMemcpy3DParms;

#define hipMemcpyHostToHost cudaMemcpyHostToHost
#define hipMemcpyHostToDevice cudaMemcpyHostToDevice
#define hipMemcpyDeviceToHost cudaMemcpyDeviceToHost
#define hipMemcpyDeviceToDevice cudaMemcpyDeviceToDevice
#define hipMemcpyDefault cudaMemcpyDefault

#define hipMemcpy cudaMemcpy
#define hipMemcpyAsync cudaMemcpyAsync
#define hipMemcpyPeer cudaMemcpyPeer
#define hipMemcpyPeerAsync cudaMemcpyPeerAsync
#define hipMemcpy2D cudaMemcpy2D
#define hipMemcpy2DAsync cudaMemcpy2DAsync
#define hipMemcpy2DToArray cudaMemcpy2DToArray
#define hipMemcpy2DToArrayAsync cudaMemcpy2DToArrayAsync
#define hipMemcpy2DFromArray cudaMemcpy2DFromArray
#define hipMemcpy2DFromArrayAsync cudaMemcpy2DFromArrayAsync
#define hipMemcpy3D cudaMemcpy3D
#define hipMemcpy3DAsync cudaMemcpy3DAsync
#define hipMemcpyToSymbol cudaMemcpyToSymbol
#define hipMemcpyToSymbolAsync cudaMemcpyToSymbolAsync
#define hipMemcpyFromSymbol cudaMemcpyFromSymbol
#define hipMemcpyFromSymbolAsync cudaMemcpyFromSymbolAsync
#define hipMemset cudaMemset
#define hipMemsetAsync cudaMemsetAsync
#define hipMemset2D cudaMemset2D
#define hipMemset2DAsync cudaMemset2DAsync
#define hipMemset3D cudaMemset3D
#define hipMemset3DAsync cudaMemset3DAsync

inline cudaError_t hipMemcpyWithStream(void* dst, const void* src, size_t bytes,
                                       cudaMemcpyKind kind, cudaStream_t stream) {
  const cudaError_t error = cudaMemcpyAsync(dst, src, bytes, kind, stream);
  return error == cudaSuccess ? cudaStreamSynchronize(stream) : error;
}

inline cudaError_t hipMemcpyHtoD(hipDeviceptr_t dst, const void* src, size_t bytes) {
  HIPNV_RETURN_DRIVER_CALL(cuMemcpyHtoD, hipnv::address(dst), src, bytes);
}

inline cudaError_t hipMemcpyHtoDAsync(hipDeviceptr_t dst, const void* src, size_t bytes,
                                      cudaStream_t stream) {
  HIPNV_RETURN_DRIVER_CALL(cuMemcpyHtoDAsync, hipnv::address(dst), src, bytes, stream);
}

inline cudaError_t hipMemcpyDtoH(void* dst, hipDeviceptr_t src, size_t bytes) {
  HIPNV_RETURN_DRIVER_CALL(cuMemcpyDtoH, dst, hipnv::address(src), bytes);
}

inline cudaError_t hipMemcpyDtoHAsync(void* dst, hipDeviceptr_t src, size_t bytes,
                                      cudaStream_t stream) {
  HIPNV_RETURN_DRIVER_CALL(cuMemcpyDtoHAsync, dst, hipnv::address(src), bytes, stream);
}

inline cudaError_t hipMemcpyDtoD(hipDeviceptr_t dst, hipDeviceptr_t src, size_t bytes) {
  HIPNV_RETURN_DRIVER_CALL(cuMemcpyDtoD, hipnv::address(dst), hipnv::address(src), bytes);
}

inline cudaError_t hipMemcpyDtoDAsync(hipDeviceptr_t dst, hipDeviceptr_t src, size_t bytes,
                                      cudaStream_t stream) {
  HIPNV_RETURN_DRIVER_CALL(cuMemcpyDtoDAsync, hipnv::address(dst), hipnv::address(src), bytes,
                           stream);
}

inline cudaError_t hipMemcpyHtoA(cudaArray_t dst, size_t offset, const void* src, size_t bytes) {
  HIPNV_RETURN_DRIVER_CALL(cuMemcpyHtoA, reinterpret_cast<CUarray>(dst), offset, src, bytes);
}

inline cudaError_t hipMemcpyAtoH(void* dst, cudaArray_t src, size_t offset, size_t bytes) {
  HIPNV_RETURN_DRIVER_CALL(cuMemcpyAtoH, dst, reinterpret_cast<CUarray>(src), offset, bytes);
}

inline cudaError_t hipMemsetD8(hipDeviceptr_t dst, unsigned char value, size_t count) {
  HIPNV_RETURN_DRIVER_CALL(cuMemsetD8, hipnv::address(dst), value, count);
}

inline cudaError_t hipMemsetD8Async(hipDeviceptr_t dst, unsigned char value, size_t count,
                                    cudaStream_t stream = nullptr) {
  HIPNV_RETURN_DRIVER_CALL(cuMemsetD8Async, hipnv::address(dst), value, count, stream);
}

inline cudaError_t hipMemsetD16(hipDeviceptr_t dst, unsigned short value, size_t count) {
  HIPNV_RETURN_DRIVER_CALL(cuMemsetD16, hipnv::address(dst), value, count);
}

inline cudaError_t hipMemsetD16Async(hipDeviceptr_t dst, unsigned short value, size_t count,
                                     cudaStream_t stream = nullptr) {
  HIPNV_RETURN_DRIVER_CALL(cuMemsetD16Async, hipnv::address(dst), value, count, stream);
}

inline cudaError_t hipMemsetD32(hipDeviceptr_t dst, int value, size_t count) {
  HIPNV_RETURN_DRIVER_CALL(cuMemsetD32, hipnv::address(dst), value, count);
}

inline cudaError_t hipMemsetD32Async(hipDeviceptr_t dst, int value, size_t count,
                                     cudaStream_t stream = nullptr) {
  HIPNV_RETURN_DRIVER_CALL(cuMemsetD32Async, hipnv::address(dst), value, count, stream);
}

// This is CUDA_MEMCPY2D, with HIP's types for device pointers and arrays.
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
static_assert(sizeof(hip_Memcpy2D) == sizeof(CUDA_MEMCPY2D));

inline cudaError_t hipMemcpyParam2D(const hip_Memcpy2D* copy) {
  HIPNV_RETURN_DRIVER_CALL(cuMemcpy2DUnaligned, reinterpret_cast<const CUDA_MEMCPY2D*>(copy));
}

inline cudaError_t hipMemcpyParam2DAsync(const hip_Memcpy2D* copy, cudaStream_t stream = nullptr) {
  HIPNV_RETURN_DRIVER_CALL(cuMemcpy2DAsync, reinterpret_cast<const CUDA_MEMCPY2D*>(copy), stream);
}

enum hipMemcpySrcAccessOrder {
  hipMemcpySrcAccessOrderInvalid,
  hipMemcpySrcAccessOrderStream,
  hipMemcpySrcAccessOrderDuringApiCall,
  hipMemcpySrcAccessOrderAny,
};

// This is cudaMemcpyAttributes, which CUDA has only from 12.8 on.
struct hipMemcpyAttributes {
  hipMemcpySrcAccessOrder srcAccessOrder;
  cudaMemLocation srcLocHint;
  cudaMemLocation dstLocHint;
  unsigned flags;
};

#if CUDART_VERSION >= 12080
inline cudaError_t hipMemcpyBatchAsync(void** dsts, void** srcs, size_t* sizes, size_t count,
                                       hipMemcpyAttributes* attributes, size_t* attributeStarts,
                                       size_t attributeCount, size_t* failedIndex,
                                       cudaStream_t stream = nullptr) {
  static_assert(sizeof(hipMemcpyAttributes) == sizeof(cudaMemcpyAttributes));
  auto* mapped = reinterpret_cast<cudaMemcpyAttributes*>(attributes);
#if CUDART_VERSION >= 13000
  // CUDA 13 does not say which copy failed. SIZE_MAX means that the error belongs to none of them.
  if (failedIndex != nullptr) {
    *failedIndex = SIZE_MAX;
  }
  return cudaMemcpyBatchAsync(dsts, srcs, sizes, count, mapped, attributeStarts, attributeCount,
                              stream);
#else
  return cudaMemcpyBatchAsync(dsts, srcs, sizes, count, mapped, attributeStarts, attributeCount,
                              failedIndex, stream);
#endif
}
#else
inline cudaError_t hipMemcpyBatchAsync(void**, void**, size_t*, size_t, hipMemcpyAttributes*,
                                       size_t*, size_t, size_t*, cudaStream_t = nullptr) {
  return cudaErrorNotSupported;
}
#endif
