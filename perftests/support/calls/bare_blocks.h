// Checks device blocks that come straight from the call being measured, and so have no guard bytes.
#pragma once

#include "perf/perf.h"

namespace calls {

inline perf::Region regionAt(void* data, size_t bytes) {
  return {perf::Memory::device, data, bytes, 0, 0};
}

// Writes a pattern to each block and reads it back. All blocks are written before any is read, so
// two that overlap fail the check.
inline void checkUsable(const std::vector<void*>& blocks, size_t bytes) {
  std::vector<perf::Content> patterns;
  for (void* data : blocks) {
    patterns.push_back(perf::Content::newPattern());
    regionAt(data, bytes).fill(patterns.back());
  }
  for (size_t block = 0; block < patterns.size(); ++block) {
    regionAt(blocks[block], bytes).check(patterns[block]);
  }
}

}  // namespace calls
