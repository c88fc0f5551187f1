#include "launches.h"

#include <map>

#include "call.h"
#include "devices.h"
#include "events.h"
#include "grid.h"
#include "queue.h"

using namespace hiphost;

namespace {

std::map<const void*, ArgumentBinder> declaredKernels;

size_t volume(dim3 size) { return size_t{size.x} * size.y * size.z; }

const ArgumentBinder& findKernel(const void* kernel) {
  const auto found = declaredKernels.find(kernel);
  require(kernel != nullptr, hipErrorInvalidDeviceFunction);
  requireImplemented(found != declaredKernels.end(),
                     "for an address that is not from perf::platform::kernelAddress");
  return found->second;
}

// Strips the scope and the template arguments, so that "(perf::fill<int>)" gives "fill".
std::string_view bareName(std::string_view name) {
  name = name.substr(0, name.find_first_of("<)"));
  return name.substr(name.find_last_of("(: ") + 1);
}

}  // namespace

void hiphost::enqueueKernel(const LaunchShape& shape, BlockRunner runner) {
  const bool fits = volume(shape.block) <= maxThreadsPerBlock &&
                    shape.sharedBytes <= sharedBytesPerBlock &&
                    size_t{shape.grid.x} * shape.block.x <= UINT32_MAX &&
                    shape.grid.y <= UINT16_MAX && shape.grid.z <= UINT16_MAX;
  require(fits && volume(shape.grid) > 0 && volume(shape.block) > 0, hipErrorInvalidConfiguration);
  requireCode();
  Stream& stream = findStream(shape.stream);
  require(stream.device == currentDevice(), hipErrorInvalidHandle);
  enqueueDeviceWork(stream,
                    [shape, runner = std::move(runner), corrupt = damageOfThisCall().corrupt] {
                      runGrid(shape.grid, shape.block, runner, corrupt);
                    });
}

void hiphost::enqueueKernel(const hipKernelNodeParams& launch, hipStream_t stream) {
  requireImplemented(launch.extra == nullptr, "with `extra`");
  enqueueKernel({launch.gridDim, launch.blockDim, launch.sharedMemBytes, stream},
                findKernel(launch.func)(launch.kernelParams));
}

void hiphost::launch(const char* kernelName, const LaunchShape& shape, BlockRunner runner) {
  const auto body = [&] { enqueueKernel(shape, std::move(runner)); };
  call("hipLaunchKernel", body, bareName(kernelName));
}

const void* hiphost::declareKernel(const void* address, ArgumentBinder binder) {
  declaredKernels.emplace(address, std::move(binder));
  return address;
}

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* kernel) {
  return call(__func__, [&] {
    findKernel(kernel);
    requireCode();
    answer(attributes) = {maxThreadsPerBlock};
  });
}

hipError_t hipLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                           size_t sharedBytes, hipStream_t stream) {
  return call(__func__, [&] {
    enqueueKernel({grid, block, sharedBytes, stream}, findKernel(kernel)(arguments));
  });
}

hipError_t hipLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                      unsigned sharedBytes, hipStream_t stream) {
  return call(__func__, [&] {
    enqueueKernel({grid, block, sharedBytes, stream}, findKernel(kernel)(arguments));
  });
}

hipError_t hipExtLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                              size_t sharedBytes, hipStream_t stream, hipEvent_t start,
                              hipEvent_t stop, int flags) {
  return call(__func__, [&] {
    require(flags == 0);
    if (start != nullptr) {
      recordEvent(start, stream);
    }
    enqueueKernel({grid, block, sharedBytes, stream}, findKernel(kernel)(arguments));
    if (stop != nullptr) {
      recordEvent(stop, stream);
    }
  });
}
