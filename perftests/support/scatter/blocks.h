// Many small blocks in two buffers, and a kernel that copies a whole list of them.
#pragma once

#include <random>

#include "../transfers/link_copy.h"

namespace scatter {

// One block's copy, by its numbers in the two buffers, as in the block table of a KV cache.
struct Move {
  uint32_t to;
  uint32_t from;
};

// Two buffers of equal blocks. Each block must be aligned for a transfers::Item.
struct Route {
  static Route between(const perf::Region& dst, const perf::Region& src) {
    return {dst.data<char>(), src.data<char>(), dst.pitch(), src.pitch(), dst.shape().width};
  }

  __host__ __device__ char* dstOf(Move move) const { return dst + move.to * dstPitch; }
  __host__ __device__ char* srcOf(Move move) const { return src + move.from * srcPitch; }

  char* dst;
  char* src;
  size_t dstPitch;
  size_t srcPitch;
  size_t blockBytes;
};

// Every block has a gap after it, so that no two can be merged into one copy.
inline perf::Shape shapeOf(size_t blockBytes, size_t blocks) {
  const size_t aligned = perf::roundUp(blockBytes, 256);
  return {blockBytes, blocks, aligned + std::min(aligned, 4_KiB)};
}

// Returns the moves of all blocks, in an order that is random but the same in every run.
inline std::vector<Move> shuffledMoves(size_t blocks) {
  std::vector<Move> moves;
  for (uint32_t block = 0; block < blocks; ++block) {
    moves.push_back({block, block});
  }
  std::shuffle(moves.begin(), moves.end(), std::minstd_rand());
  return moves;
}

// The kernel sees the blocks as one row of items. A tile is the part of that row which a group of
// threads copies in one turn.
constexpr unsigned groupThreads = perf::gpuOrCpu(256, 4);
constexpr unsigned tileItems = 4 * groupThreads;

// The list is in host memory too. Each tile reads its part of the list once, into shared memory,
// because a read by every warp would take a share of the link's requests from the data.
static __global__ void copyBlocks(Route route, const Move* list, size_t blocks) {
  using transfers::Item;
  __shared__ Move moves[tileItems];
  const size_t blockItems = (route.blockBytes + sizeof(Item) - 1) / sizeof(Item);
  const size_t items = blocks * blockItems;
  for (size_t tile = size_t{blockIdx.x} * tileItems; tile < items;
       tile += size_t{gridDim.x} * tileItems) {
    const size_t end = tile + tileItems < items ? tile + tileItems : items;
    const size_t firstBlock = tile / blockItems;
    // Thread 0 leaves this to the others, so that the host's `corrupt` fault spoils only data.
    for (size_t block = firstBlock + threadIdx.x - 1; threadIdx.x > 0 && block * blockItems < end;
         block += groupThreads - 1) {
      moves[block - firstBlock] = list[block];
    }
    __syncthreads();
    for (size_t item = tile + threadIdx.x; item < end; item += groupThreads) {
      const Move move = moves[item / blockItems - firstBlock];
      const size_t offset = item % blockItems * sizeof(Item);
      char* dst = route.dstOf(move) + offset;
      const char* src = route.srcOf(move) + offset;
      if (offset + sizeof(Item) <= route.blockBytes) {
        *reinterpret_cast<Item*>(dst) = *reinterpret_cast<const Item*>(src);
        continue;
      }
      for (size_t byte = 0; offset + byte < route.blockBytes; ++byte) {
        dst[byte] = src[byte];
      }
    }
    __syncthreads();
  }
}

// Copies lists of blocks, each list with one launch.
class BlockCopier {
 public:
  explicit BlockCopier(size_t blocks) : list_(perf::Memory::pinned, blocks * sizeof(Move)) {}

  // The last copy must be complete. The list is written each time, as an application's would be.
  void enqueue(const Route& route, const std::vector<Move>& moves, hipStream_t stream) const {
    std::copy(moves.begin(), moves.end(), list_.data<Move>());
    const size_t items =
        moves.size() * perf::divideRoundingUp(route.blockBytes, sizeof(transfers::Item));
    const size_t groups = std::min(perf::divideRoundingUp(items, tileItems), mostGroups_);
    HIP_LAUNCH(copyBlocks, groups, groupThreads, stream, route, list_.data<Move>(), moves.size());
  }

 private:
  const size_t mostGroups_ = size_t{4} * perf::device().computeUnits;
  const perf::Allocation list_;
};

}  // namespace scatter
