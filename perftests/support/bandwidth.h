// Measures how fast kernels read and write device memory, for hipPerfMemBandwidth and the doctor.
//
// A case first tries 25 launch shapes, and then measures the fastest afresh, so that a lucky trial
// cannot become the figure. The metrics `block_threads` and `thread_items` and the flag `streaming`
// say which shape won. The kernels are portable: Hopper's bulk asynchronous copies are no faster.
#pragma once

#include "perf/findings.h"
#include "perf/perf.h"
#include "perf/search.h"

namespace bandwidth {

using Item = ulonglong2;

__device__ inline Item itemOf(const perf::Content& content, size_t index) {
  return make_ulonglong2(content.word(2 * index), content.word(2 * index + 1));
}

template <bool Streaming>
struct Access {
  __device__ static Item load(const Item* item) {
    return Streaming ? perf::platform::loadStreaming(item) : *item;
  }
  __device__ static void store(Item* item, Item value) {
    if constexpr (Streaming) {
      perf::platform::storeStreaming(item, value);
    } else {
      *item = value;
    }
  }
};

// An operation has two halves, get and put, so that a thread can issue all its loads before
// it uses any of them.

// Read compares every word with the pattern, so the compiler cannot leave out any load.
struct Read {
  const Item* src;
  perf::Content content;
  perf::Findings* findings;

  template <typename Access>
  __device__ Item get(size_t index) const {
    return Access::load(src + index);
  }
  template <typename Access>
  __device__ void put(size_t index, Item found) const {
    const Item expected = itemOf(content, index);
    if (((found.x ^ expected.x) | (found.y ^ expected.y)) != 0) {
      findings->reportBad(index * sizeof(Item));
    }
    if (index == 0) {
      findings->countLaunch();
    }
  }
};

struct Write {
  Item* dst;
  perf::Content content;

  template <typename Access>
  __device__ Item get(size_t index) const {
    return itemOf(content, index);
  }
  template <typename Access>
  __device__ void put(size_t index, Item value) const {
    Access::store(dst + index, value);
  }
};

// Each block of threads handles one contiguous run of items and ends. The hardware then works
// through memory in order, which keeps DRAM pages open better than a grid-stride loop does.
template <typename Operation, unsigned ItemsPerThread, bool Streaming>
__global__ void overItems(Operation operation, size_t count) {
  const size_t first = size_t{blockIdx.x} * blockDim.x * ItemsPerThread + threadIdx.x;
  Item items[ItemsPerThread] = {};
#pragma unroll
  for (unsigned step = 0; step < ItemsPerThread; ++step) {
    if (const size_t index = first + step * blockDim.x; index < count) {
      items[step] = operation.template get<Access<Streaming>>(index);
    }
  }
#pragma unroll
  for (unsigned step = 0; step < ItemsPerThread; ++step) {
    if (const size_t index = first + step * blockDim.x; index < count) {
      operation.template put<Access<Streaming>>(index, items[step]);
    }
  }
}

template <typename Operation>
struct Launch {
  void (*kernel)(Operation, size_t);
  unsigned itemsPerThread;
  bool streaming;
  unsigned blockThreads;

  void enqueue(hipStream_t stream, const Operation& operation, size_t count) const {
    const size_t blocks = perf::divideRoundingUp(count, size_t{blockThreads} * itemsPerThread);
    perf::skipUnless(blocks * blockThreads <= UINT32_MAX, "too large for one grid");
    const auto measuredKernel = kernel;
    HIP_LAUNCH(measuredKernel, blocks, blockThreads, stream, operation, count);
  }
};

template <typename Operation, unsigned ItemsPerThread, bool Streaming = false>
Launch<Operation> launchOf(unsigned blockThreads) {
  return {overItems<Operation, ItemsPerThread, Streaming>, ItemsPerThread, Streaming, blockThreads};
}

template <typename Operation>
std::vector<Launch<Operation>> candidates() {
  std::vector<Launch<Operation>> launches;
  for (const unsigned threads : {128, 192, 256, 512, 1024}) {
    launches.insert(launches.end(),
                    {launchOf<Operation, 1>(threads), launchOf<Operation, 1, true>(threads),
                     launchOf<Operation, 2>(threads), launchOf<Operation, 4>(threads),
                     launchOf<Operation, 4, true>(threads)});
  }
  return launches;
}

inline void check(const perf::DeviceFindings& findings, size_t launches) {
  if (const std::optional<size_t> offset = findings.firstBadAfter(launches)) {
    perf::failVerification("first bad data at or after offset %zu", *offset);
  }
}

inline size_t itemsIn(const perf::Buffer& buffer) { return buffer.bytes() / sizeof(Item); }

inline void countTraffic(perf::Case& c, size_t bytes) {
  c.setTraffic({bytes, perf::Path::deviceMemory, bytes, true});
}

template <typename Operation>
Launch<Operation> pickLaunch(perf::Case& c, hipStream_t stream, const Operation& operation,
                             size_t count) {
  const int launchesPerTrial = perf::options().quick ? 1 : perf::gpuOrCpu(4, 1);
  const auto winner = perf::fastest(
      candidates<Operation>(), stream, launchesPerTrial,
      [&](const Launch<Operation>& launch) { launch.enqueue(stream, operation, count); });
  c.addMetric("block_threads", winner.blockThreads);
  c.addMetric("thread_items", winner.itemsPerThread);
  if (winner.streaming) {
    c.addFlag("streaming");
  }
  return winner;
}

template <typename Operation>
void searchAndTime(perf::Case& c, const Operation& operation, size_t count) {
  const perf::Stream stream;
  const Launch<Operation> launch = pickLaunch(c, stream, operation, count);
  c.timeOn(stream, [&] { launch.enqueue(stream, operation, count); });
}

// Holds a buffer with a pattern, and checks that the timed launches ran and read that pattern.
class ReadCase {
 public:
  ReadCase(perf::Case& c, size_t bytes) : c_(c), src_(perf::Memory::device, bytes) {
    src_.fill(read.content);
    findings_.clear();
    countTraffic(c, bytes);
  }

  void time(const perf::Action& launch) {
    size_t launches = 0;
    const auto forget = [&] {
      launches = 0;
      findings_.clear();
    };
    c_.expect(forget, [&] { check(findings_, launches); });
    c_.timeOn(stream, [&] {
      launch();
      ++launches;
    });
  }

 private:
  perf::Case& c_;
  const perf::Buffer src_;
  const perf::DeviceFindings findings_{};

 public:
  const perf::Stream stream;
  const Read read{src_.data<Item>(), perf::Content::newPattern(), findings_.get()};
};

inline void measureRead(perf::Case& c, size_t bytes) {
  ReadCase reading(c, bytes);
  const size_t count = bytes / sizeof(Item);
  const Launch<Read> launch = pickLaunch(c, reading.stream, reading.read, count);
  reading.time([&] { launch.enqueue(reading.stream, reading.read, count); });
}

inline void measureWrite(perf::Case& c, size_t bytes) {
  const perf::Buffer dst(perf::Memory::device, bytes);
  const Write write{dst.data<Item>(), perf::Content::newPattern()};
  c.expectFill(dst, write.content);
  countTraffic(c, bytes);
  searchAndTime(c, write, itemsIn(dst));
}

}  // namespace bandwidth
