// Keeps large blocks of host memory that one case has finished with, so that the next can use them.
#pragma once

#include <optional>

#include "resources/block.h"

namespace perf {

void keepSpareBlock(const Block& block);
// Returns the smallest spare block of this place that has at least `bytes`. If none is large
// enough, it frees the spares of this place and returns nothing.
std::optional<Block> takeSpareBlock(const Place& place, size_t bytes);
void releaseSpareBlocks();

}  // namespace perf
