// Launches empty kernels on a stream, and checks that they ran.
#pragma once

#include "perf/perf.h"

namespace calls {

// Does nothing unless it is given a counter. Then it adds one to the counter, which is called
// "signing" below.
static __global__ void emptyKernel(unsigned* signatures) {
  if (signatures != nullptr) {
    atomicAdd(signatures, 1U);
  }
}

// Only every 256th kernel increments the counter, to keep the others empty. Kernels in a stream run
// in order, so a correct count shows that they all ran. The class is aligned so that the launchers
// of two threads share no cache line.
class alignas(128) Launcher {
 public:
  // Fewer than 1% of the launches sign, so they do not decide the 99th percentile.
  static constexpr size_t launchesPerSignature = 256;

  Launcher() = default;
  // Construct and use a launcher for another GPU while that GPU is current.
  explicit Launcher(int device) : device_(device) {}

  void launch() {
    const bool signs = launches_++ % launchesPerSignature == 0;
    signaturesDue_ += signs ? 1 : 0;
    enqueue(signs);
  }

  // Launches a chain of kernels for a stream capture. Only the last kernel signs.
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
    const perf::DeviceScope scope(device_);
    HIPCHECK(hipMemsetAsync(signatures_.data(), 0, sizeof(unsigned), stream_));
    HIPCHECK(hipStreamSynchronize(stream_));
    launches_ = 0;
    signaturesDue_ = 0;
  }

  void verify() const {
    const perf::DeviceScope scope(device_);
    enqueue(true);  // This one shows that the launches since the last signature ran too.
    HIPCHECK(hipStreamSynchronize(stream_));
    unsigned found = 0;
    HIPCHECK(hipMemcpy(&found, signatures_.data(), sizeof found, hipMemcpyDeviceToHost));
    if (found != signaturesDue_ + 1) {
      perf::failVerification("%u of %u counted launches ran", found, signaturesDue_ + 1);
    }
  }

  int device_ = perf::options().device;
  perf::Allocation signatures_{{perf::Memory::device, device_}, sizeof(unsigned)};
  perf::Stream stream_{hipStreamNonBlocking};
  size_t launches_ = 0;
  unsigned signaturesDue_ = 0;
};

}  // namespace calls
