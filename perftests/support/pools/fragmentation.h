// Allocation from a pool whose free memory lies in holes that are each too small for the request.
#pragma once

#include <deque>

#include "pool.h"

namespace pools {

// A block that stays, and one of half its size that is freed to leave a hole.
struct BlockAndHole {
  BlockAndHole(const Pool& pool, size_t holeBytes)
      : kept(pool.blocks(1, 2 * holeBytes)), hole(pool.blocks(1, holeBytes)) {
    kept.make();
    hole.make();
  }

  Blocks kept;
  Blocks hole;
};

// Times blocks that are twice as large as a hole, and together as large as all holes. A pool that
// can join its holes ends with no more memory reserved than used.
inline void allocateAmongHoles(perf::Case& c, size_t holeBytes) {
  const size_t holes = perf::repeats(perf::gpuOrCpu(10, 2));
  const Pool pool;
  perf::skipUnlessRoomFor(perf::Memory::device, 4 * holes * holeBytes);
  const CurrentPool current(pool);
  std::deque<BlockAndHole> pairs;
  Blocks blocks = pool.blocksFrom(holes / 2, [&](void** data) {
    HIPCHECK(hipMallocAsync(data, 2 * holeBytes, pool.stream()));
  });
  bool holesAreFree = false;
  calls::verifyAtEnd(c, [&] {
    perf::verifyThat(holesAreFree, "the freed blocks are still in use");
    perf::verifyThat(pool.usedBytes() >= 3 * holes * holeBytes,
                     "the memory did not come from the pool");
    std::vector<void*> live = blocks.handles();
    for (const BlockAndHole& pair : pairs) {
      live.push_back(pair.kept.handles()[0]);
    }
    calls::checkUsable(live, 2 * holeBytes);
  });
  c.setOperationsPerCall(blocks.handles().size());
  c.timeCustom([&] {
    blocks.release();
    pairs.clear();
    pool.wait();
    HIPCHECK(hipMemPoolTrimTo(pool, 0));
    while (pairs.size() < holes) {
      pairs.emplace_back(pool, holeBytes);
    }
    const uint64_t fullBytes = pool.usedBytes();
    for (BlockAndHole& pair : pairs) {
      pair.hole.release();
    }
    pool.wait();
    holesAreFree = pool.usedBytes() + holes * holeBytes <= fullBytes;
    return perf::secondsOf([&] { blocks.make(); });
  });
  c.addMetric("reserved_mib", static_cast<double>(pool.reservedBytes()) / 1_MiB, "MiB",
              perf::Better::lower);
  c.addMetric("used_mib", static_cast<double>(pool.usedBytes()) / 1_MiB, "MiB");
}

}  // namespace pools
