// A kernel that copies across a link, from or to memory that is not the device's own.
#pragma once

#include <algorithm>

#include "perf/perf.h"

namespace transfers {

using Item = ulonglong2;
constexpr unsigned blockThreads = 256;

// The two ends of one copy, which is called a leg. Both pointers must be aligned for an Item.
struct LegPointers {
  void* dst;
  const void* src;
};

template <int Count>
struct Legs {
  LegPointers of[Count];
};

// A link needs few accesses in flight, so the grid is small. With two legs in opposite directions
// each thread serves both, which keeps a flood of writes from holding up the read requests.
template <int Count>
__global__ void copyAcrossLink(Legs<Count> legs, size_t bytes) {
  const size_t thread = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const size_t items = bytes / sizeof(Item);
  for (size_t item = thread; item < items; item += size_t{gridDim.x} * blockDim.x) {
    Item loaded[Count];
    for (int leg = 0; leg < Count; ++leg) {
      loaded[leg] = static_cast<const Item*>(legs.of[leg].src)[item];
    }
    for (int leg = 0; leg < Count; ++leg) {
      static_cast<Item*>(legs.of[leg].dst)[item] = loaded[leg];
    }
  }
  if (const size_t byte = items * sizeof(Item) + thread; byte < bytes) {
    for (int leg = 0; leg < Count; ++leg) {
      static_cast<char*>(legs.of[leg].dst)[byte] = static_cast<const char*>(legs.of[leg].src)[byte];
    }
  }
}

template <int Count>
void launchLinkCopy(const LegPointers (&legs)[Count], size_t bytes, size_t mostBlocks,
                    hipStream_t stream) {
  Legs<Count> arguments{};
  std::copy_n(legs, Count, arguments.of);
  const size_t blocks =
      std::min(mostBlocks, perf::divideRoundingUp(bytes, blockThreads * sizeof(Item)));
  HIP_LAUNCH(copyAcrossLink<Count>, blocks, blockThreads, stream, arguments, bytes);
}

}  // namespace transfers
