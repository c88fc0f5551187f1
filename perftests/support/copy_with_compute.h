// Measures a copy and a computing kernel on one stream or on two, for hipPerfOverlap and the
// doctor.
#pragma once

#include "perf/perf.h"

namespace overlap {

// A verified copy that runs beside other work, and whose bytes are therefore not counted.
class Transfer {
 public:
  Transfer(perf::Case& c, perf::Memory from, perf::Memory to, size_t bytes)
      : src_(from, bytes), dst_(to, bytes) {
    c.expectCopy(dst_, src_);
    c.setTraffic({});
  }

  void enqueue(hipStream_t stream) const {
    HIPCHECK(hipMemcpyAsync(dst_.data(), src_.data(), dst_.bytes(), hipMemcpyDefault, stream));
  }

 private:
  const perf::Buffer src_;
  const perf::Buffer dst_;
};

// Each thread multiplies its word by `factor` many times, and then once by `undo`. It gets the word
// back only if it made every step.
static __global__ void multiplyAndUndo(uint64_t* words, perf::Content content, uint64_t factor,
                                       unsigned steps, uint64_t undo) {
  const size_t index = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  uint64_t word = content.word(index);
#pragma unroll 1
  for (unsigned step = 0; step < steps; ++step) {
    word *= factor;
  }
  words[index] = word * undo;
}

// A kernel that fills the GPU with arithmetic, and whose result is cheap to check.
class Compute {
 public:
  // A wave is as many blocks as the GPU can hold at once.
  Compute(perf::Case& c, size_t waves, unsigned steps)
      : blocks_(perf::smokeOr<size_t>(2, perf::gpuOrCpu(waves * blocksPerWave(), 2))),
        steps_(perf::smokeOr(8, perf::gpuOrCpu(steps, 8))),
        words_(perf::Memory::device, blocks_ * blockThreads * sizeof(uint64_t)) {
    c.expect([this] { words_.poison(content_); }, [this] { words_.check(content_); });
    c.setPoisonTwice();
    for (unsigned step = 0; step < steps_; ++step) {
      undo_ *= inverse;
    }
  }

  void enqueue(hipStream_t stream) const {
    HIP_LAUNCH(multiplyAndUndo, blocks_, blockThreads, stream, words_.data<uint64_t>(), content_,
               factor, steps_, undo_);
  }

 private:
  static constexpr unsigned blockThreads = 256;
  static constexpr uint64_t factor = 3;
  static constexpr uint64_t inverse = 0xAAAAAAAAAAAAAAAB;
  static_assert(factor * inverse == 1);

  static size_t blocksPerWave() {
    const perf::Device& device = perf::device();
    return size_t{1} * device.computeUnits * device.properties.maxThreadsPerMultiProcessor /
           blockThreads;
  }

  const size_t blocks_;
  const unsigned steps_;
  const perf::Content content_ = perf::Content::newPattern();
  const perf::Buffer words_;
  uint64_t undo_ = 1;
};

// The copy and the kernel each take a millisecond or two. The health rule `overlap` knows
// the size of the copy.
inline void measureCopyWithCompute(perf::Case& c, bool upwards, size_t streams) {
  const size_t bytes = perf::smokeOr(4_KiB, perf::gpuOrCpu(64_MiB, 64_KiB));
  const Transfer copy(c, upwards ? perf::Memory::pinned : perf::Memory::device,
                      upwards ? perf::Memory::device : perf::Memory::pinned, bytes);
  const Compute compute(c, 4, 4000);
  const perf::Stream first(hipStreamNonBlocking);
  const perf::Stream second(hipStreamNonBlocking);
  c.timeOnHost([&] {
    compute.enqueue(first);
    copy.enqueue(streams == 1 ? first : second);
    HIPCHECK(hipDeviceSynchronize());
  });
}

}  // namespace overlap
