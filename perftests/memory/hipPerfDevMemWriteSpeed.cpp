// Measures the bandwidth of a kernel that writes device memory in 64-byte items.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include "../support/originals/device_items.h"

namespace {

using originals::Item;

constexpr unsigned writtenWord = 0xABABABAB;

__global__ void writeKernel(Item* destination, size_t count) {
  Item item;
  for (unsigned& word : item.words) {
    word = writtenWord;
  }
  const size_t stride = size_t{gridDim.x} * blockDim.x;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) {
    destination[i] = item;
  }
}

void measure(perf::Case& c, size_t count) {
  const unsigned blocks = originals::blockCount();
  const perf::Buffer destination(perf::Memory::device, count * sizeof(Item));
  const perf::Stream stream;
  c.expectFill(destination, perf::Content::repeating(writtenWord));
  originals::timeLaunchRun(c, originals::launchesPerSample, [&] {
    HIP_LAUNCH(writeKernel, blocks, originals::threadsPerBlock, stream, destination.data<Item>(),
               count);
  });
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return originals::runItemProgram("write", measure);
}
