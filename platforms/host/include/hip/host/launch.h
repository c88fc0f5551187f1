// Kernel launches on the host platform.
#pragma once

#include <functional>
#include <tuple>
#include <utility>

#include "hip/host/kernel_language.h"
#include "hip/host/types.h"

namespace hiphost {

struct LaunchShape {
  dim3 grid, block;
  size_t sharedBytes;
  hipStream_t stream;
};

// Runs every thread of the current block that has not started.
using BlockRunner = std::function<void()>;

// The indices of the current block's threads that have not started.
inline const dim3* nextThread = nullptr;
inline const dim3* endOfThreads = nullptr;

template <typename Kernel, typename... Arguments>
BlockRunner bindKernel(Kernel kernel, Arguments... arguments) {
  return [=] {
    while (nextThread != endOfThreads) {
      threadIdx = *nextThread++;
      kernel(arguments...);
    }
  };
}

void launch(const char* kernelName, const LaunchShape& shape, BlockRunner runner);

// kernel<<<grid, block>>>(arguments) becomes Chevrons(name, kernel)(grid, block)(arguments).
template <typename Kernel>
class Chevrons {
 public:
  Chevrons(const char* name, Kernel kernel) : name_(name), kernel_(kernel) {}

  auto operator()(dim3 grid, dim3 block, size_t sharedBytes = 0,
                  hipStream_t stream = nullptr) const {
    return [*this, shape = LaunchShape{grid, block, sharedBytes, stream}](auto... arguments) {
      launch(name_, shape, bindKernel(kernel_, arguments...));
    };
  }

 private:
  const char* name_;
  Kernel kernel_;
};

using ArgumentBinder = std::function<BlockRunner(void** arguments)>;
const void* declareKernel(const void* address, ArgumentBinder binder);

template <typename... Parameters, size_t... Index>
BlockRunner bindArgumentArray(void (*kernel)(Parameters...), [[maybe_unused]] void** arguments,
                              std::index_sequence<Index...> /*indices*/) {
  return bindKernel(kernel, *static_cast<Parameters*>(arguments[Index])...);
}

// Registers a kernel's parameter types, so that hipLaunchKernel can unpack its array of arguments.
// On a GPU, the compiler does this.
template <typename... Parameters>
const void* declareKernel(void (*kernel)(Parameters...)) {
  return declareKernel(reinterpret_cast<const void*>(kernel), [kernel](void** arguments) {
    return bindArgumentArray(kernel, arguments, std::index_sequence_for<Parameters...>());
  });
}

}  // namespace hiphost

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIPHOST_CHEVRONS(...)       \
  ::hiphost::Chevrons(#__VA_ARGS__, \
                      [=](const auto&... hiphostArguments) { __VA_ARGS__(hiphostArguments...); })
#define hipLaunchKernelGGL(kernel, grid, block, sharedBytes, stream, ...) \
  HIPHOST_CHEVRONS(kernel)(grid, block, sharedBytes, stream)(__VA_ARGS__)
