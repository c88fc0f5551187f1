// The calls that get and give back each kind of memory.
#pragma once

#include "perf/allocation.h"

namespace perf {

struct Block {
  Place place;
  size_t bytes;
  void* data;
};

// The place's device must be current. Skips the case if the memory is not to be had.
void* allocateNearDevice(const Place& place, size_t bytes);
void releaseBlock(const Block& block);

}  // namespace perf
