// What the tests of arithmetic need from CUDA. perf/capabilities.h explains each name.
#pragma once

#include <hip/hip_runtime.h>

#include <cmath>
#include <string_view>

#include "perf/detail/matrix_library.h"

namespace perf::platform {

constexpr unsigned unitNumbers = 1024;

__device__ inline unsigned unitNumber() {
  unsigned number = 0;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(number));
  return number % unitNumbers;
}

__host__ __device__ inline float multiplyAdd(float a, float b, float c) { return fmaf(a, b, c); }
__host__ __device__ inline double multiplyAdd(double a, double b, double c) { return fma(a, b, c); }

// Before Ampere, no GPU multiplies bf16.
inline std::unique_ptr<MatrixLibrary> openMatrixLibrary(hipStream_t stream,
                                                        std::string_view architecture) {
  if (architecture.size() == 5 && architecture < "sm_80") {
    return nullptr;
  }
  void* library = loadFirstOf({"libcublas.so.13", "libcublas.so.12", "libcublas.so.11",
                               "/usr/local/cuda/lib64/libcublas.so"});
  void* created = nullptr;
  if (callIn(library, "cublasCreate_v2", &created) != 0) {
    return nullptr;
  }
  const std::shared_ptr<void> handle(created,
                                     [=](void* own) { callIn(library, "cublasDestroy_v2", own); });
  // The sums of a split product would otherwise be rounded to bf16 on their way.
  constexpr int disallowReducedPrecisionReduction = 16;
  if (callIn(library, "cublasSetStream_v2", created, stream) != 0 ||
      callIn(library, "cublasSetMathMode", created, disallowReducedPrecisionReduction) != 0) {
    return nullptr;
  }
  const auto multiply = [=](const void* a, const void* b, void* c, int side, int depth) {
    constexpr int plain = 0, transposed = 1, bf16 = 14, sumsInFp32 = 68, anyAlgorithm = -1;
    const float one = 1, zero = 0;
    return callIn(library, "cublasGemmEx", handle.get(), plain, transposed, side, side, depth, &one,
                  a, bf16, side, b, bf16, side, &zero, c, bf16, side, sumsInFp32, anyAlgorithm);
  };
  return std::make_unique<MatrixLibrary>(MatrixLibrary{"cuBLAS", multiply});
}

}  // namespace perf::platform
