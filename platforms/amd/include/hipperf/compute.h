// What the tests of arithmetic need from ROCm. perf/capabilities.h explains each name.
//
// The facts here come from AMD's manuals and the runtime's source, not from an AMD GPU.
#pragma once

#include <hip/hip_runtime.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "perf/chips.h"
#include "perf/detail/matrix_library.h"

namespace perf::platform {

constexpr unsigned unitNumbers = 2048;

#define HIPPERF_REGISTER_BITS(number, first, count) \
  __builtin_amdgcn_s_getreg(((count)-1) << 11 | (first) << 6 | (number))

// The number joins the die, the shader engine, the array and the unit's place in it. __smid would
// not do, because some releases leave out the die of an MI300, and misread RDNA 4.
__device__ inline unsigned unitNumber() {
#if defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__) || defined(__gfx950__)
  return HIPPERF_REGISTER_BITS(20, 0, 4) << 7 | HIPPERF_REGISTER_BITS(4, 8, 7);
#elif defined(__GFX8__) || defined(__GFX9__)
  return HIPPERF_REGISTER_BITS(4, 8, 8);
#elif defined(__GFX10__) || defined(__GFX11__)
  return HIPPERF_REGISTER_BITS(23, 18, 3) << 5 | HIPPERF_REGISTER_BITS(23, 16, 1) << 4 |
         HIPPERF_REGISTER_BITS(23, 10, 4);
#elif defined(__GFX12__)
  return (__builtin_amdgcn_s_sendmsg_rtn(0x87) & 15) << 5 | HIPPERF_REGISTER_BITS(23, 16, 1) << 4 |
         HIPPERF_REGISTER_BITS(23, 10, 4);
#else
  return __smid() % unitNumbers;
#endif
}

// The compiler would join two of these into a packed or dual instruction where it can, and the
// limit would then depend on the compiler.
__host__ __device__ inline float multiplyAdd(float a, float b, float c) {
#ifdef __HIP_DEVICE_COMPILE__
  asm("v_fma_f32 %0, %0, %1, %2" : "+v"(a) : "v"(b), "v"(c));
  return a;
#else
  return fmaf(a, b, c);
#endif
}
__host__ __device__ inline double multiplyAdd(double a, double b, double c) { return fma(a, b, c); }

// rocBLAS aborts the process on a GPU for which it has no kernels, so only well-known ones use it.
inline std::unique_ptr<MatrixLibrary> openMatrixLibrary(hipStream_t stream,
                                                        std::string_view architecture) {
  constexpr std::string_view chips[] = {"gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100"};
  if (std::count(std::begin(chips), std::end(chips), chipOf(architecture)) == 0) {
    return nullptr;
  }
  // Another release's library would bring a second runtime into the process.
  void* library =
      HIP_VERSION_MAJOR == 7   ? loadFirstOf({"librocblas.so.5", "/opt/rocm/lib/librocblas.so.5"})
      : HIP_VERSION_MAJOR == 6 ? loadFirstOf({"librocblas.so.4", "/opt/rocm/lib/librocblas.so.4"})
                               : nullptr;
  void* created = nullptr;
  if (callIn(library, "rocblas_create_handle", &created) != 0) {
    return nullptr;
  }
  const std::shared_ptr<void> handle(
      created, [=](void* own) { callIn(library, "rocblas_destroy_handle", own); });
  constexpr int noAtomics = 0;
  if (callIn(library, "rocblas_set_stream", created, stream) != 0 ||
      callIn(library, "rocblas_set_atomics_mode", created, noAtomics) != 0) {
    return nullptr;
  }
  const auto multiply = [=](const void* a, const void* b, void* c, int side, int depth) {
    constexpr int plain = 111, transposed = 112, bf16 = 168, fp32 = 151, byDefault = 0;
    const float one = 1, zero = 0;
    return callIn(library, "rocblas_gemm_ex", handle.get(), plain, transposed, side, side, depth,
                  &one, a, bf16, side, b, bf16, side, &zero, c, bf16, side, c, bf16, side, fp32,
                  byDefault, byDefault, byDefault);
  };
  return std::make_unique<MatrixLibrary>(MatrixLibrary{"rocBLAS", multiply});
}

}  // namespace perf::platform
