// Gives a healthy NVIDIA GPU a fault, to see whether the doctor finds it and names its place. Use
// a build of its own:
//
//   cmake -B build-faulty "-DCMAKE_CUDA_FLAGS=-include $PWD/tests/trial/faulty_gpu.h"
//   cmake --build build-faulty --target hipPerfDoctor
//   FLIPPED_BIT=37 build-faulty/hipPerfDoctor
//
// FLIPPED_BIT flips that bit of one word in memory, once, before the 100th check of a block reads
// it. SPOILED_UNIT gives the sums of that compute unit a small error, and SLOW_UNIT makes that unit
// pause. Without a variable, the doctor must pass.
#pragma once

#if __has_include(<hipperf/compute.h>)

#include <hipperf/compute.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <type_traits>

#include "perf/check.h"

namespace perf::platform {

static __constant__ unsigned spoiledUnit = unitNumbers;
static __constant__ unsigned slowUnit = unitNumbers;

// Unlike unitNumber, this is not volatile, so that it costs the healthy units nothing.
__device__ inline bool isUnit(unsigned number) {
  unsigned own = 0;
  asm("mov.u32 %0, %%smid;" : "=r"(own));
  return own == number;
}

template <typename Real>
__host__ __device__ Real spoiledMultiplyAdd(Real a, Real b, Real c) {
#ifdef __CUDA_ARCH__
  c += isUnit(spoiledUnit) ? Real(1e-4) : Real(0);
#endif
  return multiplyAdd(a, b, c);
}

static __device__ inline void pauseIfSlow() {
  for (int pause = 0; pause < 2 && isUnit(slowUnit); ++pause) {
    __nanosleep(200'000);
  }
}

static __global__ void flipBit(unsigned long long* word, int bit) { *word ^= 1ULL << bit; }

template <typename First, typename... Others>
static void beforeLaunch(std::string_view kernel, hipStream_t stream, First first, Others...) {
  static int checks = 0;
  if constexpr (std::is_same_v<First, ulonglong2*>) {
    const char* bit = std::getenv("FLIPPED_BIT");
    if (bit != nullptr && kernel == "checkPattern" && ++checks == 100) {
      std::fprintf(stderr, "flipping bit %s at %p\n", bit, static_cast<void*>(&first[123456].y));
      flipBit<<<1, 1, 0, stream>>>(&first[123456].y, std::atoi(bit));
    }
  }
  for (const auto& [name, unit] :
       {std::pair("SPOILED_UNIT", &spoiledUnit), {"SLOW_UNIT", &slowUnit}}) {
    if (const char* text = std::getenv(name); text != nullptr && kernel == "takeTurns<Real>") {
      const unsigned number = std::atoi(text);
      cudaMemcpyToSymbolAsync(*unit, &number, sizeof number, 0, cudaMemcpyHostToDevice, stream);
    }
  }
}

}  // namespace perf::platform

#define multiplyAdd spoiledMultiplyAdd
#define atomicAdd(...) (::perf::platform::pauseIfSlow(), atomicAdd(__VA_ARGS__))
#undef HIP_LAUNCH
#define HIP_LAUNCH(kernel, grid, block, stream, ...)                             \
  {                                                                              \
    ::perf::platform::beforeLaunch(#kernel, stream, __VA_ARGS__);                \
    hipLaunchKernelGGL(kernel, dim3(grid), dim3(block), 0, stream, __VA_ARGS__); \
    HIPCHECK(hipGetLastError());                                                 \
  }

#endif
