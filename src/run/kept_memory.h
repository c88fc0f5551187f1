#pragma once

#include "perf/handles.h"
#include "resources/span.h"
#include "resources/spare_blocks.h"

namespace perf {

// Frees the memory that is kept from case to case, however the run ends.
struct KeptMemory : NotCopied {
  ~KeptMemory() {
    releaseSpareBlocks();
    releaseComparisonMemory();
  }
};

}  // namespace perf
