// The calls that allocate and free each kind of memory.
#pragma once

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

}  // namespace perf
