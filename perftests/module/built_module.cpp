// The module that hipPerfModuleLoad loads unless the user names one. It holds kernel00 to kernel7f.
// Kernel number n writes n + 1 to element n of an array, which shows that it ran.
//
// On nvidia it holds machine code for every generation, so that no load waits for a PTX compiler.

// clang-format off
/* HIT_START
 * BUILD_CMD: %t %hc -O3 -x hip --cuda-device-only -c %s -o %t.co EXCLUDE_HIP_PLATFORM nvidia host
 * BUILD_CMD: %t %hc -fatbin -arch=all-major -Wno-deprecated-gpu-targets %s -o %t.co EXCLUDE_HIP_PLATFORM amd host
 * BUILD_CMD: %t %cxx -std=c++17 -shared -fPIC -I%hip-path/include %s -o %t.co EXCLUDE_HIP_PLATFORM amd nvidia
 * HIT_END
 */
// clang-format on

#include <hip/hip_runtime.h>

// clang-format off
#define KERNEL(hex) \
  extern "C" __global__ void kernel##hex(unsigned* signatures) { signatures[0x##hex] = 0x##hex + 1; }
#define SIXTEEN_KERNELS(high) \
  KERNEL(high##0) KERNEL(high##1) KERNEL(high##2) KERNEL(high##3) \
  KERNEL(high##4) KERNEL(high##5) KERNEL(high##6) KERNEL(high##7) \
  KERNEL(high##8) KERNEL(high##9) KERNEL(high##a) KERNEL(high##b) \
  KERNEL(high##c) KERNEL(high##d) KERNEL(high##e) KERNEL(high##f)

SIXTEEN_KERNELS(0) SIXTEEN_KERNELS(1) SIXTEEN_KERNELS(2) SIXTEEN_KERNELS(3)
SIXTEEN_KERNELS(4) SIXTEEN_KERNELS(5) SIXTEEN_KERNELS(6) SIXTEEN_KERNELS(7)
    // clang-format on
