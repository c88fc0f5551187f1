// Tests device memory for bad bits, for hipPerfMemoryTest and the doctor.
//
// Every word gets a value that depends on its address, so two addresses that reach one cell are
// found too. All the memory is written before any is read, which defeats the caches. The inverse
// follows each pattern, so that every bit holds both a 0 and a 1.
#pragma once

#include <deque>
#include <map>

#include "perf/detail/gpu_share.h"
#include "perf/perf.h"

namespace health {

// The record in device memory to which checkPattern reports.
struct BadWords {
  static constexpr unsigned mostKept = 64;
  // Counting every word of a dead memory would take minutes.
  static constexpr unsigned mostCounted = 1'000'000;

  __device__ void check(const void* address, uint64_t badBits) {
    if (badBits != 0 && *static_cast<volatile unsigned*>(&count) < mostCounted) {
      if (const unsigned place = atomicAdd(&count, 1U); place < mostKept) {
        addresses[place] = reinterpret_cast<uintptr_t>(address);
        bits[place] = badBits;
      }
    }
  }

  unsigned launches;
  unsigned count;
  uint64_t addresses[mostKept];
  uint64_t bits[mostKept];
};

using WordPair = ulonglong2;
constexpr unsigned patternThreads = 256;
constexpr unsigned pairsPerThread = 4;

__device__ inline size_t pairIndex(unsigned step) {
  return (size_t{blockIdx.x} * pairsPerThread + step) * patternThreads + threadIdx.x;
}

__device__ inline WordPair pairAt(const WordPair* address, const perf::Content& content) {
  const uint64_t word = reinterpret_cast<uintptr_t>(address) / sizeof(uint64_t);
  return make_ulonglong2(content.word(word), content.word(word + 1));
}

static __global__ void writePattern(WordPair* pairs, size_t count, perf::Content content) {
  for (unsigned step = 0; step < pairsPerThread; ++step) {
    if (const size_t index = pairIndex(step); index < count) {
      pairs[index] = pairAt(pairs + index, content);
    }
  }
}

// `pairs` must hold a copy of what writePattern wrote at `origin`.
static __global__ void checkPattern(const WordPair* pairs, const WordPair* origin, size_t count,
                                    perf::Content content, BadWords* bad) {
  WordPair found[pairsPerThread] = {};
  for (unsigned step = 0; step < pairsPerThread; ++step) {
    if (const size_t index = pairIndex(step); index < count) {
      found[step] = pairs[index];
    }
  }
  for (unsigned step = 0; step < pairsPerThread; ++step) {
    if (const size_t index = pairIndex(step); index < count) {
      const WordPair expected = pairAt(origin + index, content);
      bad->check(&pairs[index].x, found[step].x ^ expected.x);
      bad->check(&pairs[index].y, found[step].y ^ expected.y);
    }
  }
  if (pairIndex(0) == 0) {
    atomicAdd(&bad->launches, 1U);
  }
}

// Writes and checks patterns, and remembers what was wrong. Sizes are multiples of 16 bytes.
class Patterns {
 public:
  Patterns() {
    HIPCHECK(hipMemset(record_.data(), 0, sizeof(BadWords)));
    HIPCHECK(hipDeviceSynchronize());
  }

  static void write(hipStream_t stream, const perf::Allocation& block, size_t bytes,
                    const perf::Content& content) {
    HIP_LAUNCH(writePattern, blocksFor(bytes), patternThreads, stream, block.data<WordPair>(),
               bytes / sizeof(WordPair), content);
  }

  void check(hipStream_t stream, const perf::Allocation& block, const perf::Allocation& origin,
             size_t bytes, const perf::Content& content) {
    HIP_LAUNCH(checkPattern, blocksFor(bytes), patternThreads, stream, block.data<WordPair>(),
               origin.data<WordPair>(), bytes / sizeof(WordPair), content,
               record_.data<BadWords>());
    ++launches_;
  }

  // Fails the case if a word was wrong. `subject` says where, as in "the memory".
  void verify(const char* subject) const {
    BadWords bad{};
    HIPCHECK(hipMemcpy(&bad, record_.data(), sizeof bad, hipMemcpyDeviceToHost));
    if (bad.count > 0) {
      perf::failVerification("%s is wrong at %s; bad reads: %s%u", subject, placesOf(bad).c_str(),
                             bad.count >= BadWords::mostCounted ? "at least " : "", bad.count);
    }
    if (bad.launches != launches_) {
      perf::failVerification("%u of %u checks of %s ran", bad.launches, launches_, subject);
    }
  }

 private:
  static size_t blocksFor(size_t bytes) {
    return perf::divideRoundingUp(bytes, sizeof(WordPair) * pairsPerThread * patternThreads);
  }

  // Gives the first few, as in "0x7f3a40001008 (bit 5), 0x7f3a40001010 (bits 0xff00)".
  static std::string placesOf(const BadWords& bad) {
    std::map<unsigned long long, unsigned long long> bitsAt;
    for (unsigned place = 0; place < bad.count && place < BadWords::mostKept; ++place) {
      bitsAt[bad.addresses[place]] |= bad.bits[place];
    }
    std::string places;
    int shown = 0;
    for (auto word = bitsAt.begin(); word != bitsAt.end() && shown < 3; ++word, ++shown) {
      const auto [address, bits] = *word;
      places += perf::format("%s%#llx ", shown > 0 ? ", " : "", address);
      places += __builtin_popcountll(bits) == 1 ? perf::format("(bit %d)", __builtin_ctzll(bits))
                                                : perf::format("(bits %#llx)", bits);
    }
    return places;
  }

  const perf::Allocation record_{perf::Memory::device, sizeof(BadWords)};
  unsigned launches_ = 0;
};

// Holds memory in blocks, and tests it one step at a time.
class MemoryTest {
 public:
  explicit MemoryTest(size_t wantedBytes) {
    const size_t blockBytes = perf::smokeOr(16_KiB, perf::gpuOrCpu(1_GiB, 512_KiB));
    try {
      while (bytes_ < wantedBytes) {
        const size_t next = std::min(blockBytes, wantedBytes - bytes_);
        bytes_ += blocks_.emplace_back(perf::roundUp(next, sizeof(WordPair))).bytes;
      }
    } catch (const perf::Skip&) {
      // A driver may refuse the last of the memory that it calls free.
      if (bytes_ < wantedBytes / 10 * 9) {
        throw;
      }
      static_cast<void>(hipGetLastError());
    }
  }

  size_t bytes() const { return bytes_; }
  // These count the patterns that were read back whole, with the inverses.
  size_t patterns() const { return steps_ / (2 * blocks_.size()); }
  size_t stepsForTwoPatterns() const { return 4 * blocks_.size(); }

  // Writes or checks the next block.
  void enqueueStep(hipStream_t stream) {
    const Block& block = blocks_[steps_ % blocks_.size()];
    if (steps_ % (2 * blocks_.size()) == 0) {
      content_ = patterns() % 2 == 0 ? perf::Content::newPattern() : content_.inverse();
    }
    if (steps_++ / blocks_.size() % 2 == 0) {
      Patterns::write(stream, block.memory, block.bytes, content_);
    } else {
      patterns_.check(stream, block.memory, block.memory, block.bytes, content_);
    }
  }

  void verify() const { patterns_.verify("the memory"); }

 private:
  struct Block {
    explicit Block(size_t size) : bytes(size), memory(perf::Memory::device, size) {}
    size_t bytes;
    perf::Allocation memory;
  };

  Patterns patterns_;
  std::deque<Block> blocks_;
  size_t bytes_ = 0;
  size_t steps_ = 0;
  perf::Content content_;
};

// Returns how much memory a test of the free memory takes. It flags the case `partial` if it must
// leave most of it to another process.
inline size_t freeBytesToTest(perf::Case& c) {
  const perf::MemoryShare share = perf::memoryShare();
  if (share.isPartial) {
    c.addFlag("partial");
  }
  perf::skipUnless(share.bytes > 0, "no device memory is free");
  return perf::smokeOr(48_KiB, perf::gpuOrCpu(share.bytes, 2_MiB));
}

// One sample is a pattern and its inverse. Its time is scaled to `bytesOfFigure`.
inline void measureMemoryTest(perf::Case& c, size_t bytes, size_t bytesOfFigure) {
  const perf::Stream stream;
  MemoryTest test(bytes);
  const auto tested = static_cast<double>(test.bytes());
  c.setTraffic({4 * bytesOfFigure, perf::Path::deviceMemory, test.bytes(), true});
  c.setWorkShare(tested / static_cast<double>(bytesOfFigure));
  // Each pattern replaces the one before, so nothing needs to be poisoned.
  c.expect([] {}, [&] { test.verify(); });
  c.timeOnHost([&] {
    for (size_t step = 0; step < test.stepsForTwoPatterns(); ++step) {
      test.enqueueStep(stream);
    }
    HIPCHECK(hipStreamSynchronize(stream));
  });
  c.addMetric("tested_percent", 100 * tested / static_cast<double>(perf::device().memoryBytes));
  c.addMetric("patterns", static_cast<double>(test.patterns()));
}

// The free memory differs from run to run, so the time is that of 1 GiB.
inline void measureFreeMemory(perf::Case& c) {
  c.setCounts({0, 4});
  measureMemoryTest(c, freeBytesToTest(c), 1_GiB);
}

}  // namespace health
