// Tests the GPU's memory for bad bits, with patterns that depend on the address and their inverses.
// A failure names the first bad addresses and bits. The case `free` takes all the free memory if no
// other process has the GPU, and its time is that of 1 GiB.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include "../support/health/memory_test.h"

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    const perf::Name family{"memory-test", perf::axis("counting", "traffic")};
    for (const size_t bytes : suite.sizes({perf::gpuOrCpu(256_MiB, 1_MiB)}, 40_KiB)) {
      suite.run(family.then({bytes}),
                [&](perf::Case& c) { health::measureMemoryTest(c, bytes, bytes); });
    }
    suite.run(family.then({perf::axis("extent", "free")}).quickIf(false),
              health::measureFreeMemory);
  });
}
