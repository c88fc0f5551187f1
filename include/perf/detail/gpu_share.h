// Says how much of the GPU a test may take without harming anything else on the machine.
#pragma once

#include <cstddef>

namespace perf {

struct MemoryShare {
  size_t bytes;
  bool isPartial;  // Most of the free memory is left to another process.
};

// Returns nearly all the free memory, unless another process or the host may need it.
MemoryShare memoryShare();

}  // namespace perf
