// Many 3D copies in one call, which CUDA has from 12.8 on.
#pragma once

#include "hip/nvidia/transfers.h"

#if CUDART_VERSION >= 12080
using hipMemcpy3DOperandType = cudaMemcpy3DOperandType;
using hipMemcpy3DOperand = cudaMemcpy3DOperand;
using hipOffset3D = cudaOffset3D;

#define hipMemcpyOperandTypePointer cudaMemcpyOperandTypePointer
#define hipMemcpyOperandTypeArray cudaMemcpyOperandTypeArray

// This is cudaMemcpy3DBatchOp, with HIP's type for the access order.
struct hipMemcpy3DBatchOp {
  hipMemcpy3DOperand src, dst;
  cudaExtent extent;
  hipMemcpySrcAccessOrder srcAccessOrder;
  unsigned flags;
};
static_assert(sizeof(hipMemcpy3DBatchOp) == sizeof(cudaMemcpy3DBatchOp));

inline cudaError_t hipMemcpy3DBatchAsync(size_t count, hipMemcpy3DBatchOp* copies,
                                         size_t* failedIndex, unsigned long long flags,
                                         cudaStream_t stream = nullptr) {
  auto* mapped = reinterpret_cast<cudaMemcpy3DBatchOp*>(copies);
#if CUDART_VERSION >= 13000
  // CUDA 13 does not say which copy failed. SIZE_MAX means that the error belongs to none of them.
  if (failedIndex != nullptr) {
    *failedIndex = SIZE_MAX;
  }
  return cudaMemcpy3DBatchAsync(count, mapped, flags, stream);
#else
  return cudaMemcpy3DBatchAsync(count, mapped, failedIndex, flags, stream);
#endif
}
#endif
