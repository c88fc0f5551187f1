// Allocates and frees blocks of each kind of memory, and keeps spare ones from case to case.
#pragma once

#include <optional>

#include "perf/allocation.h"

namespace perf {

struct Block {
  Place place;
  size_t bytes;
  void* data;
};

// Allocates a block. The place's device must be current. Skips the case if the memory has run out,
// or the platform has none of this kind.
void* allocateNearDevice(const Place& place, size_t bytes);
void releaseBlock(const Block& block);

// Keeps a block that one case has finished with, so that the next can use it.
void keepSpareBlock(const Block& block);
// Returns the smallest spare block of this place that has at least `bytes`. If none is large
// enough, it frees the spares of this place and returns nothing.
std::optional<Block> takeSpareBlock(const Place& place, size_t bytes);
void releaseSpareBlocks();

}  // namespace perf
