// Host memory that one case leaves for the next.
#pragma once

namespace perf {

void releaseSpareBlocks();
void releaseComparisonMemory();

}  // namespace perf
