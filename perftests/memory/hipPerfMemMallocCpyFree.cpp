// Measures the microseconds that each hipMalloc, each hipMemcpy into the new block and each hipFree
// takes, averaged over many blocks.
//
// The `Initial` figures are the process's first call of each, without the start of the runtime. All
// figures are elapsed time, so waiting counts. The sizes end where the blocks exceed free memory.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/calls/device_blocks.h"
#include "../support/originals/passes.h"

namespace {

using Blocks = calls::DeviceBlocks;
using calls::measureMalloc;
using calls::setWarmUpOnOneBlock;

constexpr size_t blocksOnGpu = 500;
constexpr size_t initialBytes = 64;

void measureMemcpy(perf::Case& c, Blocks& blocks) {
  blocks.allocateUpTo(blocks.count);
  const perf::Buffer src(perf::Memory::pageable, blocks.bytes);
  const perf::Content pattern = perf::Content::newPattern();
  src.fill(pattern);
  for (void* block : blocks.held()) {
    c.expect([dst = blocks.region(block), pattern] { dst.poison(pattern); },
             [dst = blocks.region(block), pattern] { dst.check(pattern); });
  }
  c.setTraffic({blocks.bytes, perf::Path::link});
  const auto copyTo = [&](void* block) {
    HIPCHECK(hipMemcpy(block, src.data(), blocks.bytes, hipMemcpyHostToDevice));
  };
  c.setWarmUp([&] { copyTo(blocks.held().front()); });
  c.timeOnHost([&] {
    std::for_each(blocks.held().begin(), blocks.held().end(), copyTo);
    HIPCHECK(hipStreamSynchronize(nullptr));
  });
}

// This case is unverified, because a freed block leaves nothing to check but hipFree's error code.
void measureFree(perf::Case& c, Blocks& blocks) {
  setWarmUpOnOneBlock(c, blocks);
  c.timeCustom([&] {
    blocks.allocateUpTo(blocks.count);
    return perf::secondsOf([&] { blocks.freeAll(); });
  });
}

struct Call {
  const char* name;
  void (*measure)(perf::Case&, Blocks&);
};

constexpr Call calls[] = {
    {"hipMalloc", measureMalloc}, {"hipMemcpy", measureMemcpy}, {"hipFree", measureFree}};

enum class Use { initial, repeated };

size_t blocksOf(size_t bytes) { return originals::callsInPass(blocksOnGpu, bytes); }

bool fits(size_t bytes, size_t freeBytes) { return (blocksOf(bytes) + 1) * bytes <= freeBytes; }

void runCalls(perf::Suite& suite, Use use, size_t bytes, size_t freeBytes) {
  const bool initial = use == Use::initial;
  Blocks blocks(initial ? 1 : blocksOf(bytes), bytes);
  suite.setHeading(initial ? "Initial" : std::to_string(bytes));
  for (const Call& call : calls) {
    const perf::Name name =
        perf::Name{"malloc-copy-free",
                   perf::axis("use", initial ? "initial" : "repeated").as(initial ? "{}" : ""),
                   perf::axis("api", call.name), bytes}
            .quickIf(bytes == initialBytes || bytes == 16_KiB);
    const auto result = suite.run(name, [&](perf::Case& c) {
      perf::skipUnless(fits(bytes, freeBytes), "its blocks do not fit in free device memory");
      if (initial) {
        c.setCold();
      }
      c.setCounts(originals::passesWithin(512_MiB, blocks.count * bytes));
      c.setOperationsPerCall(blocks.count);
      call.measure(c, blocks);
    });
    if (result) {
      suite.print(
          perf::format("%s(%zu) cost %gus", call.name, bytes, result->seconds.median * 1e6));
    }
  }
}

std::string memoryBanner(const perf::Device& device) {
  return perf::format("totalGlobalMem: %zu", device.memoryBytes);
}

std::string sizesLine(const std::vector<size_t>& sizes, size_t freeBytes) {
  std::string line = "size: ";
  for (const size_t bytes : sizes) {
    line += fits(bytes, freeBytes) ? std::to_string(bytes) + " " : "";
  }
  return line;
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(memoryBanner, [](perf::Suite& suite) {
    const std::vector<size_t> sizes = suite.sizes(perf::doubling(initialBytes, 16_MiB));
    const size_t freeBytes = suite.measuring() ? perf::freeDeviceBytes() : 0;
    suite.print(sizesLine(sizes, freeBytes));
    runCalls(suite, Use::initial, initialBytes, freeBytes);
    for (const size_t bytes : sizes) {
      runCalls(suite, Use::repeated, bytes, freeBytes);
    }
  });
}
