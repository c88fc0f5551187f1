// Measures the bandwidth of a kernel that reads device memory in 64-byte items.
//
// The memory holds a pattern, because with equal words a read from a wrong address would pass.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <vector>

#include "../support/originals/device_items.h"

namespace {

using originals::Item;

__global__ void readKernel(const Item* source, size_t count, unsigned* sums) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned sum = 0;
  for (size_t i = thread; i < count; i += size_t{gridDim.x} * blockDim.x) {
    const Item item = source[i];
    for (const unsigned word : item.words) {
      sum += word;
    }
  }
  sums[thread] = sum;
}

unsigned sumOfItem(const perf::Content& pattern, size_t item) {
  constexpr size_t patternWords = sizeof(Item) / sizeof(uint64_t);
  unsigned sum = 0;
  for (size_t i = 0; i < patternWords; ++i) {
    const uint64_t word = pattern.word(item * patternWords + i);
    sum += static_cast<unsigned>(word) + static_cast<unsigned>(word >> 32);
  }
  return sum;
}

void verify(const perf::Buffer& sums, const perf::Content& pattern, size_t count) {
  std::vector<unsigned> found(sums.bytes() / sizeof(unsigned));
  HIPCHECK(hipMemcpy(found.data(), sums.data(), sums.bytes(), hipMemcpyDeviceToHost));
  std::vector<unsigned> expected(found.size());
  for (size_t item = 0; item < count; ++item) {
    expected[item % expected.size()] += sumOfItem(pattern, item);
  }
  for (size_t thread = 0; thread < found.size(); ++thread) {
    if (found[thread] != expected[thread]) {
      perf::failVerification("thread %zu summed to 0x%08x, expected 0x%08x", thread, found[thread],
                             expected[thread]);
    }
  }
  sums.checkGuards();
}

void measure(perf::Case& c, size_t count) {
  const unsigned blocks = originals::blockCount();
  const perf::Buffer source(perf::Memory::device, count * sizeof(Item));
  const perf::Buffer sums(perf::Memory::device,
                          sizeof(unsigned) * blocks * originals::threadsPerBlock);
  const perf::Stream stream;
  const perf::Content pattern = perf::Content::newPattern();
  source.fill(pattern);
  c.setTraffic({source.bytes(), perf::Path::deviceMemory, source.bytes()});
  c.expect([&] { sums.poison({}); }, [&] { verify(sums, pattern, count); });
  originals::timeLaunchRun(c, originals::launchesPerSample, [&] {
    HIP_LAUNCH(readKernel, blocks, originals::threadsPerBlock, stream, source.data<Item>(), count,
               sums.data<unsigned>());
  });
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return originals::runItemProgram("read", measure);
}
