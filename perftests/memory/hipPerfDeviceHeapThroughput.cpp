// Measures malloc and free inside kernels, by block size and by the number of threads that call at
// once.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <algorithm>

#include "../support/heap/ledger.h"
#include "../support/heap/limit.h"
#include "perf/perf.h"

namespace {

using heap::Block;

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

// Times one of the two calls, and returns the mean number of null pointers from malloc in a pass.
double measure(perf::Case& c, Call timedCall, const Workload& workload) {
  heap::setHeapLimitOnce(heapBytes);
  heap::Ledger ledger(workload.blocks, workload.blockBytes);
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
    const uint64_t ticket = ledger.startPass();
    try {
      enqueue(Call::malloc, [&] {
        HIP_LAUNCH(allocateBlocks, groups, groupSize, stream, ledger.blocks(), workload, ticket);
      });
      ledger.writeAndCheck(stream);
      enqueue(Call::free, [&] {
        HIP_LAUNCH(freeBlocks, groups, groupSize, stream, ledger.blocks(), workload, ticket);
      });
    } catch (const perf::Failure&) {
      // Free the blocks after a failure too, or the later cases would have a smaller heap.
      hipLaunchKernelGGL(freeBlocks, dim3(groups), dim3(groupSize), 0, stream, ledger.blocks(),
                         workload, ticket);
      throw;
    }
    HIPCHECK(hipStreamSynchronize(stream));
    ledger.endPass();
    return perf::elapsedSeconds(start, stop);
  };

  c.expect([&] { ledger.forgetPasses(); }, [&] { ledger.verify(); });
  c.setOperationsPerCall(workload.blocks);
  c.timeCustom(pass, perf::Timer::events);
  c.addMetric("calls_per_second", 1 / c.result().seconds.median, "1/s", perf::Better::higher);
  c.addMetric("failed_mallocs", ledger.refusalsPerPass(), "", perf::Better::lower);
  return ledger.refusalsPerPass();
}

void measureWithRoom(perf::Case& c, Call timedCall, size_t blockBytes, unsigned threads) {
  const unsigned blocks = std::max(threads, leastCallsPerKernel);
  perf::skipUnless(blockBytes <= heapBytes / 2 / blocks,
                   perf::format("%u such blocks would fill more than half of the %s heap", blocks,
                                perf::formatBytes(heapBytes).c_str()));
  measure(c, timedCall, {blockBytes, blocks, threads});
}

void measureExhaustion(perf::Case& c) {
  const double refusals = measure(c, Call::malloc, exhausting);
  perf::skipUnless(refusals > 0, "this runtime's heap grows past its limit");
  c.addMetric("usable_heap_percent",
              100 * (exhausting.blocks - refusals) * exhausting.blockBytes / heapBytes, "%",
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
