#include "resources/spare_blocks.h"

#include <algorithm>
#include <vector>

namespace perf {
namespace {

std::vector<Block> spareBlocks;

}  // namespace

void keepSpareBlock(const Block& block) { spareBlocks.push_back(block); }

std::optional<Block> takeSpareBlock(const Place& place, size_t bytes) {
  std::sort(spareBlocks.begin(), spareBlocks.end(),
            [](const Block& a, const Block& b) { return a.bytes < b.bytes; });
  const auto ofKind =
      std::stable_partition(spareBlocks.begin(), spareBlocks.end(), [&](const Block& block) {
        return block.place.memory != place.memory || block.place.device != place.device;
      });
  const auto found = std::find_if(ofKind, spareBlocks.end(),
                                  [&](const Block& block) { return block.bytes >= bytes; });
  if (found == spareBlocks.end()) {
    std::for_each(ofKind, spareBlocks.end(), releaseBlock);
    spareBlocks.erase(ofKind, spareBlocks.end());
    return std::nullopt;
  }
  const Block block = *found;
  spareBlocks.erase(found);
  return block;
}

void releaseSpareBlocks() {
  std::for_each(spareBlocks.begin(), spareBlocks.end(), releaseBlock);
  spareBlocks.clear();
}

}  // namespace perf
