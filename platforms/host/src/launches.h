// Queues kernels.
#pragma once

#include "hip/hip_runtime.h"

namespace hiphost {

// Rejects a shape that a GPU would reject.
void enqueueKernel(const LaunchShape& shape, BlockRunner runner);

}  // namespace hiphost
