// Queues kernels.
#pragma once

#include "hip/hip_runtime.h"

namespace hiphost {

// These reject a grid or block that a GPU would reject.
void enqueueKernel(const LaunchShape& shape, BlockRunner runner);
void enqueueKernel(const hipKernelNodeParams& launch, hipStream_t stream);

}  // namespace hiphost
