// Measures how fast kernels read and write device memory, each with the best of its launch shapes.
#pragma once

#include "kernels.h"
#include "perf/search.h"

namespace bandwidth {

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
