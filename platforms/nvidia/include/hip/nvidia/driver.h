// Calls that only CUDA's driver API offers. They are looked up through the runtime, not linked,
// so that a program still starts, and says what is wrong, on a machine with no driver.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

namespace hipnv {

template <typename Function>
Function* findDriverFunction(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, nullptr);
#else
  cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, nullptr);
#endif
  return reinterpret_cast<Function*>(function);
}

inline CUdeviceptr address(const void* data) { return reinterpret_cast<CUdeviceptr>(data); }

}  // namespace hipnv

// The cast is safe because the driver API and the runtime API give an error the same number.
#define HIPNV_RETURN_DRIVER_CALL(name, ...)                                        \
  static const auto function = ::hipnv::findDriverFunction<decltype(name)>(#name); \
  return function == nullptr ? cudaErrorCallRequiresNewerDriver                    \
                             : static_cast<cudaError_t>(function(__VA_ARGS__))
