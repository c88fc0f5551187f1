#pragma once

#include "perf/handles.h"
#include "resources/block.h"
#include "resources/span.h"

namespace perf {

// Frees the memory that is kept from case to case, however the run ends.
struct KeptMemory : NotCopied {
  ~KeptMemory() {
    releaseSpareBlocks();
    releaseComparisonMemory();
  }
};

}  // namespace perf
