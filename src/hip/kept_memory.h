#pragma once

#include "hip/span.h"
#include "hip/spare_blocks.h"
#include "perf/handles.h"

namespace perf {

// Frees the memory that is kept from case to case, however the run ends.
struct KeptMemory : NotCopied {
  ~KeptMemory() {
    releaseSpareBlocks();
    releaseComparisonMemory();
  }
};

}  // namespace perf
