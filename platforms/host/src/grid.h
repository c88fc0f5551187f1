// Runs the threads of a kernel.
#pragma once

#include "hip/hip_runtime.h"

namespace hiphost {

// With `losesAThread`, the first thread of the first block does not run.
void runGrid(dim3 grid, dim3 block, const BlockRunner& runner, bool losesAThread);

}  // namespace hiphost
