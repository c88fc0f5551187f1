// What the tests of arithmetic need from the host runtime. perf/capabilities.h explains each name.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>
#include <string_view>

#include "perf/detail/matrix_library.h"

namespace perf::platform {

constexpr unsigned unitNumbers = 64;

// Each block pretends to have a unit of its own.
inline unsigned unitNumber() { return blockIdx.x % unitNumbers; }

template <typename Real>
Real multiplyAdd(Real a, Real b, Real c) {
  return std::fma(a, b, c);
}

// There is no library here, so our own kernel makes the products.
inline std::unique_ptr<MatrixLibrary> openMatrixLibrary(hipStream_t /*stream*/,
                                                        std::string_view /*architecture*/) {
  return nullptr;
}

}  // namespace perf::platform
