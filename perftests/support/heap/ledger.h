// Follows each block of the device heap through a pass: allocated, written, checked and freed.
#pragma once

#include <vector>

#include "perf/perf.h"

namespace heap {

struct Block {
  void* data = nullptr;
  // The ticket of the pass that allocated the block. It keeps a later pass from following a stale
  // pointer.
  uint64_t ticket = 0;
  bool checked = false;
  bool damaged = false;
  bool freed = false;

  __host__ __device__ bool isHeld(uint64_t passTicket) const {
    return ticket == passTicket && data != nullptr;
  }
};

// Calls visit(stored, expected) on a heap block's words and last bytes. One group of threads serves
// each heap block, and the blocks hold consecutive stretches of one pattern.
template <typename Visit>
__device__ void visitContent(void* data, size_t bytes, perf::Content pattern, Visit visit) {
  const size_t words = bytes / sizeof(uint64_t);
  const size_t firstWord = blockIdx.x * (words + 1);
  for (size_t word = threadIdx.x; word < words; word += blockDim.x) {
    visit(static_cast<uint64_t*>(data)[word], pattern.word(firstWord + word));
  }
  for (size_t byte = words * sizeof(uint64_t) + threadIdx.x; byte < bytes; byte += blockDim.x) {
    visit(static_cast<uint8_t*>(data)[byte],
          static_cast<uint8_t>(pattern.word(firstWord + words) >> (byte % sizeof(uint64_t) * 8)));
  }
}

static __global__ void writeBlocks(const Block* blocks, size_t bytes, perf::Content pattern) {
  const Block& block = blocks[blockIdx.x];
  if (block.isHeld(pattern.seed)) {
    visitContent(block.data, bytes, pattern, [](auto& stored, auto value) { stored = value; });
  }
}

static __global__ void checkBlocks(Block* blocks, size_t bytes, perf::Content pattern) {
  Block& block = blocks[blockIdx.x];
  if (block.isHeld(pattern.seed)) {
    visitContent(block.data, bytes, pattern, [&](auto stored, auto value) {
      if (stored != value) {
        block.damaged = true;
      }
    });
    block.checked = true;
  }
}

class Ledger {
 public:
  Ledger(unsigned blocks, size_t blockBytes)
      : onDevice_(perf::Memory::device, blocks * sizeof(Block)),
        onHost_(blocks),
        blockBytes_(blockBytes) {}

  Block* blocks() const { return onDevice_.data<Block>(); }

  // Starts a pass, and returns the ticket for its blocks.
  uint64_t startPass() {
    pattern_ = perf::Content::newPattern();
    return pattern_.seed;
  }

  // Every block is written before any is read, so if two blocks overlap, one is found damaged.
  void writeAndCheck(hipStream_t stream) const {
    constexpr unsigned groupSize = perf::gpuOrCpu(256, 1);
    const auto groups = static_cast<unsigned>(onHost_.size());
    HIP_LAUNCH(writeBlocks, groups, groupSize, stream, blocks(), blockBytes_, pattern_);
    HIP_LAUNCH(checkBlocks, groups, groupSize, stream, blocks(), blockBytes_, pattern_);
  }

  // Reads back the blocks' records, and notes the first fault. The pass's kernels must be complete.
  void endPass() {
    HIPCHECK(
        hipMemcpy(onHost_.data(), blocks(), onHost_.size() * sizeof(Block), hipMemcpyDeviceToHost));
    size_t refused = 0;
    for (size_t index = 0; index < onHost_.size(); ++index) {
      const char* fault = faultOf(onHost_[index]);
      if (fault != nullptr && firstFault_.empty()) {
        firstFault_ = perf::format("block %zu %s", index, fault);
      }
      refused += onHost_[index].data == nullptr ? 1 : 0;
    }
    // A free that gives no memory back is caught here too, because it leaves the heap full.
    if (refused == onHost_.size() && firstFault_.empty()) {
      firstFault_ = "malloc gave nothing but null pointers";
    }
    refusals_ += refused;
    ++passes_;
  }

  // Resets the counts after the warm-up. A fault that the warm-up found is kept.
  void forgetPasses() { passes_ = refusals_ = 0; }

  void verify() const { perf::verifyThat(firstFault_.empty(), firstFault_.c_str()); }

  double refusalsPerPass() const {
    return static_cast<double>(refusals_) / static_cast<double>(passes_);
  }

 private:
  const char* faultOf(const Block& block) const {
    if (block.ticket != pattern_.seed) {
      return "was never asked for";
    }
    if (block.data == nullptr) {
      return nullptr;
    }
    if (!block.checked) {
      return "was not checked";
    }
    if (block.damaged) {
      return "does not hold what was written to it";
    }
    return block.freed ? nullptr : "was not freed";
  }

  perf::Allocation onDevice_;
  std::vector<Block> onHost_;
  size_t blockBytes_;
  perf::Content pattern_;
  size_t passes_ = 0;
  size_t refusals_ = 0;
  std::string firstFault_;
};

}  // namespace heap
