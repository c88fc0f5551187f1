// Stream memory operations, and the calls that only AMD's runtime has.
#pragma once

#include <cstdint>

#include "hip/nvidia/driver.h"

#define hipStreamWaitValueGte CU_STREAM_WAIT_VALUE_GEQ
#define hipStreamWaitValueEq CU_STREAM_WAIT_VALUE_EQ
#define hipStreamWaitValueAnd CU_STREAM_WAIT_VALUE_AND
#define hipStreamWaitValueNor CU_STREAM_WAIT_VALUE_NOR

inline cudaError_t hipStreamWaitValue32(cudaStream_t stream, void* word, uint32_t value,
                                        unsigned flags) {
  HIPNV_RETURN_DRIVER_CALL(cuStreamWaitValue32, stream, hipnv::address(word), value, flags);
}

inline cudaError_t hipStreamWaitValue64(cudaStream_t stream, void* word, uint64_t value,
                                        unsigned flags) {
  HIPNV_RETURN_DRIVER_CALL(cuStreamWaitValue64, stream, hipnv::address(word), value, flags);
}

inline cudaError_t hipStreamWriteValue32(cudaStream_t stream, void* word, uint32_t value,
                                         unsigned flags) {
  HIPNV_RETURN_DRIVER_CALL(cuStreamWriteValue32, stream, hipnv::address(word), value, flags);
}

inline cudaError_t hipStreamWriteValue64(cudaStream_t stream, void* word, uint64_t value,
                                         unsigned flags) {
  HIPNV_RETURN_DRIVER_CALL(cuStreamWriteValue64, stream, hipnv::address(word), value, flags);
}

constexpr unsigned hipDeviceMallocDefault = 0;
constexpr unsigned hipDeviceMallocFinegrained = 1;
constexpr unsigned hipDeviceMallocUncached = 3;

// CUDA has only the default kind of device memory.
inline cudaError_t hipExtMallocWithFlags(void** data, size_t bytes, unsigned flags) {
  return flags == hipDeviceMallocDefault ? cudaMalloc(data, bytes) : cudaErrorNotSupported;
}

// CUDA has no calls like the next three. A program checks perf::platform::hasExtCalls first.
inline cudaError_t hipExtStreamCreateWithCUMask(cudaStream_t*, uint32_t, const uint32_t*) {
  return cudaErrorNotSupported;
}

inline cudaError_t hipExtStreamGetCUMask(cudaStream_t, uint32_t, uint32_t*) {
  return cudaErrorNotSupported;
}

inline cudaError_t hipExtLaunchKernel(const void*, dim3, dim3, void**, size_t, cudaStream_t,
                                      cudaEvent_t, cudaEvent_t, int) {
  return cudaErrorNotSupported;
}
