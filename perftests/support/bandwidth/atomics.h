// The rate of 32-bit atomic additions, to one address or to an address for each thread.
#pragma once

#include "../calls/call_cost.h"

namespace atomics {

constexpr unsigned blockThreads = 256;

// In both kernels, a thread adds its number in the block plus one, `additions` times. A `stride` of
// 0 sends all threads to one word. It is an argument so that the compiler cannot see this, and
// merge the additions of a warp into one.
static __global__ void addInMemory(unsigned* words, unsigned stride, unsigned additions) {
  unsigned* word = words + (blockIdx.x * blockThreads + threadIdx.x) * stride;
  for (unsigned made = 0; made < additions; ++made) {
    atomicAdd(word, threadIdx.x + 1);
  }
}

static __global__ void addInSharedMemory(unsigned* words, unsigned stride, unsigned additions) {
  __shared__ unsigned sums[blockThreads];
  sums[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned made = 0; made < additions; ++made) {
    atomicAdd(&sums[threadIdx.x * stride], threadIdx.x + 1);
  }
  __syncthreads();
  words[blockIdx.x * blockThreads + threadIdx.x] += sums[threadIdx.x];
}

struct Row {
  const char* name;
  perf::Memory memory;
  bool shared;  // The additions go to shared memory, and only their sums to `memory`.
  unsigned stride;
  unsigned blocks;
  unsigned additions;
};

// The slower kinds get less work, because additions to one word of host memory may each wait for a
// round trip across the link.
constexpr Row rows[] = {
    {"device", perf::Memory::device, false, 0, 1024, 2},
    {"device", perf::Memory::device, false, 1, 1024, 256},
    {"pinned", perf::Memory::coherent, false, 0, 16, 2},
    {"pinned", perf::Memory::coherent, false, 1, 256, 4},
    {"managed", perf::Memory::managed, false, 0, 1024, 2},
    {"managed", perf::Memory::managed, false, 1, 1024, 256},
    {"shared", perf::Memory::device, true, 0, 1024, 256},
    {"shared", perf::Memory::device, true, 1, 1024, 1024},
};

// Checks the words after each thread has made `additions` in all. The sums wrap as the device's do.
inline void check(const perf::Buffer& words, const Row& row, unsigned additions) {
  std::vector<unsigned> found(words.bytes() / sizeof(unsigned));
  HIPCHECK(hipMemcpy(found.data(), words.data(), words.bytes(), hipMemcpyDefault));
  std::vector<unsigned> expected(found.size());
  for (unsigned thread = 0; thread < found.size(); ++thread) {
    const unsigned inBlock = thread % blockThreads;
    const unsigned word =
        row.shared ? thread - inBlock + inBlock * row.stride : thread * row.stride;
    expected[word] += (inBlock + 1) * additions;
  }
  for (size_t word = 0; word < found.size(); ++word) {
    if (found[word] != expected[word]) {
      perf::failVerification("word %zu summed to %u, not %u", word, found[word], expected[word]);
    }
  }
  words.checkGuards();
}

static void measure(perf::Case& c, const Row& row) {
  if (row.memory != perf::Memory::device) {
    calls::skipUnlessSupported(perf::platform::getHostAtomicSupport, "atomics on host memory");
  }
  const unsigned blocks = perf::repeats(perf::gpuOrCpu(row.blocks, 2));
  const unsigned additions = perf::repeats(perf::gpuOrCpu(row.additions, 2));
  const perf::Buffer words(row.memory, blocks * blockThreads * sizeof(unsigned));
  const perf::Stream stream;
  unsigned launches = 0;
  const auto clear = [&] {
    words.fill({});
    words.setGuards();
    launches = 0;
  };
  clear();
  c.expect(clear, [&] { check(words, row, launches * additions); });
  c.setBatch(1);
  c.timeOn(stream, [&] {
    if (row.shared) {
      HIP_LAUNCH(addInSharedMemory, blocks, blockThreads, stream, words.data<unsigned>(),
                 row.stride, additions);
    } else {
      HIP_LAUNCH(addInMemory, blocks, blockThreads, stream, words.data<unsigned>(), row.stride,
                 additions);
    }
    ++launches;
  });
  const double inLaunch = static_cast<double>(blocks) * blockThreads * additions;
  c.addMetric("atomics_per_second", inLaunch / c.result().seconds.median, "1/s",
              perf::Better::higher);
  c.addMetric("atomics", inLaunch);
}

static void runAll(perf::Suite& suite) {
  for (const Row& row : rows) {
    const perf::Name name{"atomics", perf::axis("memory", row.name),
                          perf::axis("addresses", row.stride == 0 ? "one" : "many")
                              .as(row.stride == 0 ? "one-address" : "many-addresses")};
    suite.run(name.quickIf(row.memory == perf::Memory::device && !row.shared),
              [&](perf::Case& c) { measure(c, row); });
  }
}

}  // namespace atomics
