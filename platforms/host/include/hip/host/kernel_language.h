// What a kernel's body may use on the host platform. Only one kernel thread runs at a time, and
// it runs until it ends or reaches a barrier. So shared memory and atomics can be plain variables.
#pragma once

// Unlike <cmath>, this makes the float overloads of sqrt and the like global, as they are on a GPU.
#include <math.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "hip/host/types.h"

#define __global__
#define __device__
#define __host__
#define __constant__
#define __shared__ static
#define __forceinline__ inline
#define __launch_bounds__(...)

inline dim3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int warpSize = 1;

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

void __syncthreads();
inline void __threadfence() {}
inline void __threadfence_system() {}

// Counts nanoseconds, because the device reports a clock rate of 1 GHz.
inline long long clock64() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <typename T, typename Value>
T atomicExch(T* address, Value value) {
  const T old = *address;
  *address = static_cast<T>(value);
  return old;
}
template <typename T, typename Value>
T atomicAdd(T* address, Value value) {
  return atomicExch(address, *address + static_cast<T>(value));
}
template <typename T>
T atomicMin(T* address, T value) {
  return atomicExch(address, value < *address ? value : *address);
}
template <typename T>
T atomicMax(T* address, T value) {
  return atomicExch(address, value > *address ? value : *address);
}

namespace hiphost {
// These are malloc and free for kernels. The heap holds at most hipLimitMallocHeapSize bytes.
void* heapAllocate(size_t bytes);
void heapFree(void* data);
}  // namespace hiphost
