// Host memory that one case leaves for the next.
#pragma once

#include <optional>

#include "hip/block.h"

namespace perf {

void keepSpareBlock(const Block& block);
// The smallest that will do. If there is none, the smaller ones of that place are released.
std::optional<Block> takeSpareBlock(const Place& place, size_t bytes);
void releaseSpareBlocks();

}  // namespace perf
