// The copy kernel and the buffers that the programs which copy between GPUs share.
#pragma once

#include <algorithm>
#include <cstdint>

#include "perf/peer_links.h"
#include "perf/perf.h"

namespace peers {

using Item = uint64_t;
constexpr unsigned blockThreads = 1024;

static __global__ void copyKernel(Item* dst, const Item* src, size_t count) {
  const size_t stride = size_t{gridDim.x} * blockDim.x;
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += stride) {
    dst[i] = src[i];
  }
}

// Launches the copy kernel with one thread for each item, in at most `mostBlocks` blocks. The
// stream's device must be current.
static void launchCopy(void* dst, const void* src, size_t bytes, size_t mostBlocks,
                       hipStream_t stream) {
  const size_t count = bytes / sizeof(Item);
  const auto blocks =
      static_cast<unsigned>(std::min(mostBlocks, perf::divideRoundingUp(count, blockThreads)));
  HIP_LAUNCH(copyKernel, blocks, blockThreads, stream, static_cast<Item*>(dst),
             static_cast<const Item*>(src), count);
}

inline void skipUnlessWholeItems(size_t bytes) {
  perf::skipUnless(bytes % sizeof(Item) == 0, "the copy kernel needs a multiple of 8 bytes");
}

// Makes a stream or an event on `device`. These belong to the device that is current when they are
// made.
template <typename Handle>
Handle makeOn(int device, unsigned flags) {
  const perf::DeviceScope scope(device);
  return Handle(flags);
}

// Two buffers, and a stream on the device that copies one to the other.
struct Transfer {
  Transfer(perf::Place from, perf::Place to, size_t bytes, int device)
      : src(from, bytes),
        dst(to, bytes),
        device(device),
        stream(makeOn<perf::Stream>(device, hipStreamNonBlocking)) {}
  // Waits for the stream. A case that failed may have left copies queued, and hipFree need not wait
  // for the copies of another GPU.
  ~Transfer() { HIPCHECK_LATER(hipStreamSynchronize(stream)); }

  const perf::Buffer src;
  const perf::Buffer dst;
  const int device;
  const perf::Stream stream;
};

}  // namespace peers
