// Measures what kernels can get out of device memory: the bandwidth of read, write, copy and triad,
// the bandwidth of each cache level, the latency of a load, and the rate of atomic additions.
//
// The bandwidth cases count the bytes that are read and the bytes that are written. Their read and
// write kernels, and the search for the best launch shape, are in support/bandwidth.h, because the
// doctor uses them too.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <algorithm>
#include <cstring>

#include "../support/bandwidth.h"
#include "../support/calls/call_cost.h"

namespace {

using namespace bandwidth;
using perf::Memory;

// --- Bandwidth of copy and triad ---

struct Copy {
  Item* dst;
  const Item* src;

  template <typename Access>
  __device__ Item get(size_t index) const {
    return Access::load(src + index);
  }
  template <typename Access>
  __device__ void put(size_t index, Item value) const {
    Access::store(dst + index, value);
  }
};

void measureCopy(perf::Case& c, size_t bytes) {
  const perf::Buffer src(Memory::device, bytes);
  const perf::Buffer dst(Memory::device, bytes);
  c.expectCopy(dst, src);
  countTraffic(c, 2 * bytes);
  searchAndTime(c, Copy{dst.data<Item>(), src.data<Item>()}, itemsIn(dst));
}

template <typename To, typename From>
__device__ To sameBits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// Triad computes a = b + 3c, in double precision.
struct Triad {
  Item* a;
  const Item* b;
  const Item* c;

  __device__ static unsigned long long combine(unsigned long long b, unsigned long long c) {
    return sameBits<unsigned long long>(sameBits<double>(b) + 3 * sameBits<double>(c));
  }
  template <typename Access>
  __device__ Item get(size_t index) const {
    const Item left = Access::load(b + index);
    const Item right = Access::load(c + index);
    return make_ulonglong2(combine(left.x, right.x), combine(left.y, right.y));
  }
  template <typename Access>
  __device__ void put(size_t index, Item value) const {
    Access::store(a + index, value);
  }
};

// Whole numbers below 2^48 keep the triad exact, with or without a fused multiply-add.
struct TriadData {
  perf::Content b = perf::Content::newPattern();
  perf::Content c = perf::Content::newPattern();

  __device__ static uint64_t wholeNumber(const perf::Content& content, size_t index) {
    return content.word(index) >> 16;
  }
};

__global__ void fillTriadSources(double* b, double* c, size_t count, TriadData data) {
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += size_t{gridDim.x} * blockDim.x) {
    b[i] = static_cast<double>(TriadData::wholeNumber(data.b, i));
    c[i] = static_cast<double>(TriadData::wholeNumber(data.c, i));
  }
}

__global__ void checkTriad(const double* a, size_t count, TriadData data,
                           perf::Findings* findings) {
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += size_t{gridDim.x} * blockDim.x) {
    if (a[i] != static_cast<double>(TriadData::wholeNumber(data.b, i) +
                                    3 * TriadData::wholeNumber(data.c, i))) {
      findings->reportBad(i / 2 * sizeof(Item));
    }
    if (i == 0) {
      findings->countLaunch();
    }
  }
}

void measureTriad(perf::Case& c, size_t bytes) {
  const perf::Buffer a(Memory::device, bytes);
  const perf::Buffer left(Memory::device, bytes);
  const perf::Buffer right(Memory::device, bytes);
  const perf::DeviceFindings findings{};
  const TriadData data{};
  const size_t count = bytes / sizeof(double);
  const size_t blocks = std::min(perf::divideRoundingUp(count, 256), 1_MiB);
  HIP_LAUNCH(fillTriadSources, blocks, 256, nullptr, left.data<double>(), right.data<double>(),
             count, data);
  // The poison is the inverse of zero. As a double that is NaN, which equals no right answer.
  c.expect([&] { a.poison({}); },
           [&] {
             findings.clear();
             HIP_LAUNCH(checkTriad, blocks, 256, nullptr, a.data<double>(), count, data,
                        findings.get());
             check(findings, 1);
             a.checkGuards();
           });
  countTraffic(c, 3 * bytes);
  searchAndTime(c, Triad{a.data<Item>(), left.data<Item>(), right.data<Item>()}, itemsIn(a));
}

struct Kernel {
  const char* name;
  void (*measure)(perf::Case&, size_t bytes);
};

constexpr Kernel kernels[] = {
    {"read", measureRead}, {"write", measureWrite}, {"copy", measureCopy}, {"triad", measureTriad}};

// --- Bandwidth of each cache level ---
//
// One launch reads the same working set many times. Each step in the curve over the sizes is a
// level of the cache.

constexpr unsigned tileThreads = 256;
constexpr unsigned tileSteps = 8;
constexpr size_t tileBytes = tileThreads * tileSteps * sizeof(Item);

// This kernel reads with so few instructions that even a first-level cache is the bottleneck: a
// thread only sums its words. The pattern is linear in the index, so the first and the last word
// give the expected sum. Each row of the grid (y) passes over all the tiles once.
__global__ void readTiles(Read read) {
  const size_t first = size_t{blockIdx.x} * tileThreads * tileSteps + threadIdx.x;
  unsigned long long sum = 0;
#pragma unroll
  for (unsigned step = 0; step < tileSteps; ++step) {
    const Item item = read.src[first + step * tileThreads];
    sum += static_cast<unsigned long long>(item.x) + item.y;
  }
  const size_t last = first + (tileSteps - 1) * tileThreads;
  if (sum != tileSteps * (read.content.word(2 * first) + read.content.word(2 * last + 1))) {
    read.findings->reportBad(first * sizeof(Item));
  }
  if (first == 0 && blockIdx.y == 0) {
    read.findings->countLaunch();
  }
}

void measureWorkingSet(perf::Case& c, size_t bytes) {
  perf::skipUnless(bytes % tileBytes == 0, "needs a multiple of " + perf::formatBytes(tileBytes));
  ReadCase reading(c, bytes);
  const size_t bytesPerLaunch = perf::gpuOrCpu(4_GiB, 1_MiB);
  const size_t passes = perf::repeats(std::clamp<size_t>(bytesPerLaunch / bytes, 1, UINT16_MAX));
  const dim3 grid(bytes / tileBytes, passes);
  c.setBatch(1);
  c.setOperationsPerCall(passes);
  reading.time([&] { HIP_LAUNCH(readTiles, grid, tileThreads, reading.stream, reading.read); });
}

// --- Latency of a load ---
//
// A single thread follows pointers in a scattered order, so each load must wait for the last.
// `latency_ns` is the time of one load.

// Nodes are aligned so that no two share a cache line.
struct alignas(128) Node {
  const Node* next;
};

struct Cursor {
  const Node* node;
  size_t steps;
};

// A scattered order that visits every node once in a cycle. It is a linear congruential sequence of
// full period modulo the next power of two, which skips the values that are too large.
struct Order {
  explicit Order(size_t nodes) : nodes(nodes) {
    while (mask < nodes - 1) {
      mask = 2 * mask + 1;
    }
  }

  __host__ __device__ size_t after(size_t index) const {
    do {
      index = (index * 6364136223846793005 + 1442695040888963407) & mask;
    } while (index >= nodes);
    return index;
  }

  size_t nodes;
  size_t mask = 0;
};

__global__ void linkNodes(Node* nodes, Order order, Cursor* cursor) {
  const size_t index = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < order.nodes) {
    nodes[index].next = nodes + order.after(index);
  }
  if (index == 0) {
    *cursor = {nodes, 0};
  }
}

// Each launch goes on where the last one stopped, so a large working set stays out of the cache.
template <typename Pointer>
__global__ void followPointers(Cursor* cursor, unsigned steps) {
  const Node* node = cursor->node;
  for (unsigned step = 0; step < steps; ++step) {
    node = static_cast<Pointer>(node)->next;
  }
  *cursor = {node, cursor->steps + steps};
}

Cursor readCursor(const perf::Allocation& cursor) {
  Cursor value{};
  HIPCHECK(hipMemcpy(&value, cursor.data(), sizeof value, hipMemcpyDeviceToHost));
  return value;
}

void verifyChase(const Cursor& cursor, const Node* nodes, const Order& order, size_t steps) {
  size_t expected = 0;
  for (size_t step = 0; step < steps % order.nodes; ++step) {
    expected = order.after(expected);
  }
  if (cursor.steps != steps || cursor.node != nodes + expected) {
    perf::failVerification("the chase did not end at node %zu after %zu steps", expected, steps);
  }
}

void measureLatency(perf::Case& c, perf::Memory memory, size_t bytes) {
  const Order order(perf::divideRoundingUp(bytes, sizeof(Node)));
  const perf::Allocation nodes(memory, order.nodes * sizeof(Node));
  const perf::Allocation cursor(perf::Memory::device, sizeof(Cursor));
  const perf::Stream stream;
  HIP_LAUNCH(linkNodes, perf::divideRoundingUp(order.nodes, 256), 256, stream, nodes.data<Node>(),
             order, cursor.data<Cursor>());
  // Check that linkNodes has set the cursor, because a chase from an unset cursor would fault.
  verifyChase(readCursor(cursor), nodes.data<Node>(), order, 0);

  const bool onHost = perf::isHostMemory(memory);
  // A working set that fits the cache gets more steps, so that the warm-up loads all of it and the
  // misses at the start of each launch do not matter. The counts are prime, so that a launch ends
  // at another node than it started from.
  const bool fitsCache = !onHost && bytes <= perf::device().cacheBytes;
  const unsigned steps = perf::smokeOr(11, fitsCache ? 65537 : 4099);
  // Volatile loads keep host memory out of the device's caches.
  const auto follow = onHost ? followPointers<const volatile Node*> : followPointers<const Node*>;
  size_t stepsTaken = 0;

  c.setTraffic({0, onHost ? perf::Path::link : perf::Path::deviceMemory, bytes});
  c.setBatch(1);
  c.setOperationsPerCall(steps);
  c.expect([] {}, [&] { verifyChase(readCursor(cursor), nodes.data<Node>(), order, stepsTaken); });
  c.timeOn(stream, [&] {
    HIP_LAUNCH(follow, 1, 1, stream, cursor.data<Cursor>(), steps);
    stepsTaken += steps;
  });
  c.addMetric("latency_ns", c.result().seconds.median * 1e9, "ns", perf::Better::lower);
}

// --- Rate of atomic additions ---
//
// All threads add to one 32-bit word, or each to its own. The launches differ in size, so compare
// `atomics_per_second` and not their times.

constexpr unsigned addingThreads = 256;

// In both kernels, a thread adds its number in the block plus one, `additions` times. A `stride` of
// 0 sends all threads to one word. It is an argument so that the compiler cannot see this, and
// merge the additions of a warp into one.
__global__ void addInMemory(unsigned* words, unsigned stride, unsigned additions) {
  unsigned* word = words + (blockIdx.x * addingThreads + threadIdx.x) * stride;
  for (unsigned made = 0; made < additions; ++made) {
    atomicAdd(word, threadIdx.x + 1);
  }
}

__global__ void addInSharedMemory(unsigned* words, unsigned stride, unsigned additions) {
  __shared__ unsigned sums[addingThreads];
  sums[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned made = 0; made < additions; ++made) {
    atomicAdd(&sums[threadIdx.x * stride], threadIdx.x + 1);
  }
  __syncthreads();
  words[blockIdx.x * addingThreads + threadIdx.x] += sums[threadIdx.x];
}

struct Atomics {
  const char* name;
  perf::Memory memory;
  bool shared;  // The additions go to shared memory, and only their sums to `memory`.
  unsigned stride;
  unsigned blocks;
  unsigned additions;
};

// The slower kinds get less work, because additions to one word of host memory may each wait for a
// round trip across the link.
constexpr Atomics atomicsCases[] = {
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
void checkSums(const perf::Buffer& words, const Atomics& row, unsigned additions) {
  std::vector<unsigned> found(words.bytes() / sizeof(unsigned));
  HIPCHECK(hipMemcpy(found.data(), words.data(), words.bytes(), hipMemcpyDefault));
  std::vector<unsigned> expected(found.size());
  for (unsigned thread = 0; thread < found.size(); ++thread) {
    const unsigned inBlock = thread % addingThreads;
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

void measureAtomics(perf::Case& c, const Atomics& row) {
  if (row.memory != perf::Memory::device) {
    calls::skipUnlessSupported(perf::platform::getHostAtomicSupport, "atomics on host memory");
  }
  const unsigned blocks = perf::repeats(perf::gpuOrCpu(row.blocks, 2));
  const unsigned additions = perf::repeats(perf::gpuOrCpu(row.additions, 2));
  const perf::Buffer words(row.memory, blocks * addingThreads * sizeof(unsigned));
  const perf::Stream stream;
  unsigned launches = 0;
  const auto clear = [&] {
    words.fill({});
    words.setGuards();
    launches = 0;
  };
  clear();
  c.expect(clear, [&] { checkSums(words, row, launches * additions); });
  c.setBatch(1);
  c.timeOn(stream, [&] {
    if (row.shared) {
      HIP_LAUNCH(addInSharedMemory, blocks, addingThreads, stream, words.data<unsigned>(),
                 row.stride, additions);
    } else {
      HIP_LAUNCH(addInMemory, blocks, addingThreads, stream, words.data<unsigned>(), row.stride,
                 additions);
    }
    ++launches;
  });
  const double inLaunch = static_cast<double>(blocks) * addingThreads * additions;
  c.addMetric("atomics_per_second", inLaunch / c.result().seconds.median, "1/s",
              perf::Better::higher);
  c.addMetric("atomics", inLaunch);
}

void runAtomics(perf::Suite& suite) {
  for (const Atomics& row : atomicsCases) {
    const perf::Name name{"atomics", perf::axis("memory", row.name),
                          perf::axis("addresses", row.stride == 0 ? "one" : "many")
                              .as(row.stride == 0 ? "one-address" : "many-addresses")};
    suite.run(name.quickIf(row.memory == perf::Memory::device && !row.shared),
              [&](perf::Case& c) { measureAtomics(c, row); });
  }
}

// --- The cases ---

// The host platform gets a small size, because a CPU would take minutes over a GPU's working sets.
constexpr size_t largeBytes = perf::gpuOrCpu(2_GiB, 2_MiB);

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    const auto inItems = [](size_t bytes) { return perf::roundUp(bytes, sizeof(Item)); };
    const auto traffic = perf::axis("counting", "traffic");
    // --smoke uses 80 KiB. That is more than the largest block of threads covers, so it needs a
    // second block, which stays partly idle.
    for (const size_t bytes : suite.sizes({largeBytes}, 80_KiB)) {
      for (const Kernel& kernel : kernels) {
        suite.run({"bandwidth", perf::axis("kernel", kernel.name), traffic, bytes},
                  [&](perf::Case& c) { kernel.measure(c, inItems(bytes)); });
      }
    }
    for (const size_t bytes :
         suite.sizes(perf::doubling(32_KiB, largeBytes / 2), /*smokeBytes=*/tileBytes)) {
      suite.run(perf::Name{"working-set", perf::axis("kernel", "read"), traffic, bytes}.quickIf(
                    bytes == 64_KiB || bytes == 8_MiB),
                [&](perf::Case& c) { measureWorkingSet(c, bytes); });
    }
    for (const size_t bytes : suite.sizes({16_KiB, 1_MiB, 8_MiB, largeBytes})) {
      suite.run(
          perf::Name{"latency", perf::axis("memory", "device"), bytes}.quickIf(bytes != 8_MiB),
          [&](perf::Case& c) { measureLatency(c, Memory::device, bytes); });
    }
    for (const size_t bytes : suite.sizes({2_MiB})) {
      suite.run({"latency", perf::axis("memory", "pinned"), bytes},
                [&](perf::Case& c) { measureLatency(c, Memory::coherent, bytes); });
    }
    runAtomics(suite);
  });
}
