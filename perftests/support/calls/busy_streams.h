// Launches of one-thread kernels that stay busy for a while, and the cases that use them.
#pragma once

#include <deque>

#include "perf/perf.h"

namespace calls {

// Each step needs the last one's result, so the time is in proportion to the steps. The length is
// not given as a time, because GPUs have no common clock that a kernel can read. The result is odd,
// so that no number of launches adds up to zero.
__host__ __device__ inline unsigned churn(unsigned steps) {
  unsigned value = steps;
  for (unsigned step = 0; step < steps; ++step) {
    value = (value ^ (value >> 15)) * 0x2C1B3C6DU + 1;
  }
  return value | 1;
}

static __global__ void busyKernel(unsigned* total, unsigned steps) { *total += churn(steps); }

// Streams that each sum the results of their kernels in a word of their own.
class BusyStreams {
 public:
  BusyStreams(perf::Case& c, size_t count, unsigned flags, unsigned steps)
      : steps_(steps), totals_(perf::Memory::device, count * sizeof(unsigned)) {
    while (streams_.size() < count) {
      streams_.emplace_back(flags);
    }
    reset();
    c.expect([this] { reset(); }, [this] { verify(); });
  }

  // Launches this many kernels on every stream, dealing them out in turn.
  void launch(unsigned rounds) {
    for (unsigned round = 0; round < rounds; ++round) {
      for (size_t stream = 0; stream < streams_.size(); ++stream) {
        HIP_LAUNCH(busyKernel, 1, 1, streams_[stream], totals_.data<unsigned>() + stream, steps_);
      }
    }
    rounds_ += rounds;
  }

 private:
  void reset() {
    totals_.fill({});
    rounds_ = 0;
  }

  void verify() const {
    std::vector<unsigned> found(streams_.size());
    HIPCHECK(hipMemcpy(found.data(), totals_.data(), totals_.bytes(), hipMemcpyDeviceToHost));
    const unsigned expected = rounds_ * churn(steps_);
    for (size_t stream = 0; stream < found.size(); ++stream) {
      if (found[stream] != expected) {
        perf::failVerification("the kernels of stream %zu summed to %u, not %u", stream,
                               found[stream], expected);
      }
    }
  }

  const unsigned steps_;
  const perf::Buffer totals_;
  std::deque<perf::Stream> streams_;
  unsigned rounds_ = 0;
};

// With one stream the figure is the length of a kernel. With more, it falls as far as they overlap.
static void measureBusyStreams(perf::Case& c, size_t count) {
  BusyStreams streams(c, count, hipStreamNonBlocking, perf::smokeOr(16, perf::gpuOrCpu(16384, 16)));
  const unsigned rounds = perf::repeats(perf::gpuOrCpu(10, 1));
  c.setOperationsPerCall(rounds * count);
  c.timeOnHost([&] {
    streams.launch(rounds);
    HIPCHECK(hipDeviceSynchronize());
  });
}

// A blocking stream must wait for the null stream's copy, and a runtime may go on paying for that
// in each later launch.
static void measureAfterNullCopy(perf::Case& c, unsigned streamFlags, unsigned steps) {
  const perf::Buffer src(perf::Memory::pinned, 4_KiB);
  const perf::Buffer dst(perf::Memory::device, 4_KiB);
  BusyStreams stream(c, 1, streamFlags, steps);
  const unsigned launches = perf::repeats(perf::gpuOrCpu(256, 4));
  c.expectCopy(dst, src);
  c.setTraffic({});
  c.setOperationsPerCall(launches);
  c.timeOnHost([&] {
    HIPCHECK(hipMemcpyAsync(dst.data(), src.data(), src.bytes(), hipMemcpyHostToDevice, nullptr));
    stream.launch(launches);
    HIPCHECK(hipDeviceSynchronize());
  });
}

}  // namespace calls
