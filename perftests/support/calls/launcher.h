// A stream of empty kernels, with proof that they ran.
#pragma once

#include "perf/perf.h"

namespace calls {

// Empty unless it is given a counter, in which it signs.
static __global__ void emptyKernel(unsigned* signatures) {
  if (signatures != nullptr) {
    atomicAdd(signatures, 1U);
  }
}

// A stream runs in order, so a launch that signs vouches for those before it, and they can stay
// empty. Aligned so that the launchers of two threads share no cache line.
class alignas(128) Launcher {
 public:
  // Too few sign to decide a 99th percentile.
  static constexpr size_t launchesPerSignature = 256;

  void launch() {
    const bool signs = launches_++ % launchesPerSignature == 0;
    signaturesDue_ += signs ? 1 : 0;
    enqueue(signs);
  }

  // For stream capture. Only the last one signs.
  void launchChain(size_t kernels) const {
    for (size_t kernel = 1; kernel <= kernels; ++kernel) {
      enqueue(kernel == kernels);
    }
  }
  void expectChainReplay() { ++signaturesDue_; }

  void verifyIn(perf::Case& c) {
    c.expect([this] { reset(); }, [this] { verify(); });
  }

  hipStream_t stream() const { return stream_; }

 private:
  void enqueue(bool signs) const {
    HIP_LAUNCH(emptyKernel, 1, 1, stream(), signs ? signatures_.data<unsigned>() : nullptr);
  }

  void reset() {
    HIPCHECK(hipMemsetAsync(signatures_.data(), 0, sizeof(unsigned), stream_));
    HIPCHECK(hipStreamSynchronize(stream_));
    launches_ = 0;
    signaturesDue_ = 0;
  }

  void verify() const {
    enqueue(true);  // for the launches since the last signature
    HIPCHECK(hipStreamSynchronize(stream_));
    unsigned found = 0;
    HIPCHECK(hipMemcpy(&found, signatures_.data(), sizeof found, hipMemcpyDeviceToHost));
    if (found != signaturesDue_ + 1) {
      perf::failVerification("%u of %u counted launches ran", found, signaturesDue_ + 1);
    }
  }

  perf::Allocation signatures_{perf::Memory::device, sizeof(unsigned)};
  perf::Stream stream_{hipStreamNonBlocking};
  size_t launches_ = 0;
  unsigned signaturesDue_ = 0;
};

}  // namespace calls
