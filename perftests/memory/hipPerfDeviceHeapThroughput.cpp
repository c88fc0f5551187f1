// Measures malloc and free inside kernels, by block size and by the number of threads that call at
// once.
//
// A pass has four kernels, which allocate all blocks, write each in full, check each and free them.
// Only the kernel that the case names is timed, and the figure is its time divided by its calls.
// With one thread that is the latency of a call, and with many it is the allocator's throughput. A
// malloc that returns null counts as a call, so read `failed_mallocs` before comparing two figures.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <algorithm>
#include <vector>

#include "../support/heap_limit.h"
#include "perf/perf.h"

namespace {

constexpr size_t heapBytes = perf::gpuOrCpu(256_MiB, 128_MiB);
constexpr unsigned threadsPerGroup = 256;
// A kernel makes at least this many calls, or the launch would be most of the figure. If it has
// fewer threads, each of them calls several times.
constexpr unsigned leastCallsPerKernel = 256;

enum class Call { malloc, free };

struct Workload {
  size_t blockBytes;
  unsigned blocks;
  unsigned threads;
};

// This asks for twice the heap. It uses one thread, because many threads that search a full heap at
// once can take seconds.
constexpr Workload exhausting = {4_MiB, 2 * heapBytes / 4_MiB, 1};

// The record that follows one block of the heap through a pass.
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

// --- The two kernels that are timed ---

__global__ void allocateBlocks(Block* blocks, Workload workload, uint64_t ticket) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  for (unsigned index = thread; index < workload.blocks; index += workload.threads) {
    blocks[index] = {HIP_HEAP_MALLOC(workload.blockBytes), ticket};
  }
}

__global__ void freeBlocks(Block* blocks, Workload workload, uint64_t ticket) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  for (unsigned index = thread; index < workload.blocks; index += workload.threads) {
    if (blocks[index].isHeld(ticket) && !blocks[index].freed) {
      HIP_HEAP_FREE(blocks[index].data);
      blocks[index].freed = true;
    }
  }
}

// --- The check of the blocks ---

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

__global__ void writeBlocks(const Block* blocks, size_t bytes, perf::Content pattern) {
  const Block& block = blocks[blockIdx.x];
  if (block.isHeld(pattern.seed)) {
    visitContent(block.data, bytes, pattern, [](auto& stored, auto value) { stored = value; });
  }
}

__global__ void checkBlocks(Block* blocks, size_t bytes, perf::Content pattern) {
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

// Owns the records of all blocks, and finds out from them whether each pass did all its work.
class BlockRecords {
 public:
  BlockRecords(unsigned blocks, size_t blockBytes)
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
    size_t nullPointers = 0;
    for (size_t index = 0; index < onHost_.size(); ++index) {
      const char* fault = faultOf(onHost_[index]);
      if (fault != nullptr && firstFault_.empty()) {
        firstFault_ = perf::format("block %zu %s", index, fault);
      }
      nullPointers += onHost_[index].data == nullptr ? 1 : 0;
    }
    // A free that gives no memory back is caught here too, because it leaves the heap full.
    if (nullPointers == onHost_.size() && firstFault_.empty()) {
      firstFault_ = "malloc gave nothing but null pointers";
    }
    failedMallocs_ += nullPointers;
    ++passes_;
  }

  // Resets the counts after the warm-up. A fault that the warm-up found is kept.
  void forgetPasses() { passes_ = failedMallocs_ = 0; }

  void verify() const { perf::verifyThat(firstFault_.empty(), firstFault_.c_str()); }

  double failedMallocsPerPass() const {
    return static_cast<double>(failedMallocs_) / static_cast<double>(passes_);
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
  size_t failedMallocs_ = 0;
  std::string firstFault_;
};

// --- The cases ---

// Times one of the two calls, and returns the mean number of null pointers from malloc in a pass.
double measure(perf::Case& c, Call timedCall, const Workload& workload) {
  heap::setHeapLimitOnce(heapBytes);
  BlockRecords records(workload.blocks, workload.blockBytes);
  const perf::Stream stream;
  const perf::Event start;
  const perf::Event stop;
  const unsigned groupSize = std::min(workload.threads, threadsPerGroup);
  const unsigned groups = workload.threads / groupSize;

  const auto enqueue = [&](Call call, const perf::Action& launch) {
    if (call == timedCall) {
      HIPCHECK(hipEventRecord(start, stream));
    }
    launch();
    if (call == timedCall) {
      HIPCHECK(hipEventRecord(stop, stream));
    }
  };

  const auto pass = [&] {
    const uint64_t ticket = records.startPass();
    try {
      enqueue(Call::malloc, [&] {
        HIP_LAUNCH(allocateBlocks, groups, groupSize, stream, records.blocks(), workload, ticket);
      });
      records.writeAndCheck(stream);
      enqueue(Call::free, [&] {
        HIP_LAUNCH(freeBlocks, groups, groupSize, stream, records.blocks(), workload, ticket);
      });
    } catch (const perf::Failure&) {
      // Free the blocks after a failure too, or the later cases would have a smaller heap.
      hipLaunchKernelGGL(freeBlocks, dim3(groups), dim3(groupSize), 0, stream, records.blocks(),
                         workload, ticket);
      throw;
    }
    HIPCHECK(hipStreamSynchronize(stream));
    records.endPass();
    return perf::elapsedSeconds(start, stop);
  };

  c.expect([&] { records.forgetPasses(); }, [&] { records.verify(); });
  c.setOperationsPerCall(workload.blocks);
  c.timeCustom(pass, perf::Timer::events);
  c.addMetric("calls_per_second", 1 / c.result().seconds.median, "1/s", perf::Better::higher);
  c.addMetric("failed_mallocs", records.failedMallocsPerPass(), "", perf::Better::lower);
  return records.failedMallocsPerPass();
}

void measureWithRoom(perf::Case& c, Call timedCall, size_t blockBytes, unsigned threads) {
  const unsigned blocks = std::max(threads, leastCallsPerKernel);
  perf::skipUnless(blockBytes <= heapBytes / 2 / blocks,
                   perf::format("%u such blocks would fill more than half of the %s heap", blocks,
                                perf::formatBytes(heapBytes).c_str()));
  measure(c, timedCall, {blockBytes, blocks, threads});
}

void measureExhaustion(perf::Case& c) {
  const double failedMallocs = measure(c, Call::malloc, exhausting);
  perf::skipUnless(failedMallocs > 0, "this runtime's heap grows past its limit");
  c.addMetric("usable_heap_percent",
              100 * (exhausting.blocks - failedMallocs) * exhausting.blockBytes / heapBytes, "%",
              perf::Better::higher);
}

void declare(perf::Suite& suite) {
  for (const Call call : {Call::malloc, Call::free}) {
    for (const size_t bytes : suite.sizes({16, 1_KiB, 16_KiB})) {
      // ROCm serves a block above 3 KiB in another way: the kernel asks the host for it.
      const auto block = perf::axis("block", bytes > 3_KiB ? "large" : "small").hidden();
      for (const unsigned threads : {1, 256, 4096}) {
        const perf::Name name{"device-heap",
                              perf::axis("call", call == Call::malloc ? "malloc" : "free"), bytes,
                              block, perf::axis("threads", threads).as("threads/{}")};
        suite.run(name.quickIf(threads == 256).smokeIf(threads > 1),
                  [&](perf::Case& c) { measureWithRoom(c, call, bytes, threads); });
      }
    }
  }
  // On a GPU, --quick and --smoke leave this case out. They must pass under a memory checker, which
  // reports each null pointer from malloc as an error.
  const bool inSubsets = !perf::platform::isGpu;
  const perf::Name exhaustion{"device-heap", perf::axis("call", "exhaustion")};
  suite.run(exhaustion.quickIf(inSubsets).smokeIf(inSubsets), measureExhaustion);
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite(declare);
}
