// The smallest whole job: a copy to the device, a kernel over the data, and a copy back.
#pragma once

#include <algorithm>

#include "perf/perf.h"

namespace transfers {

// Each thread inverts one word, so the kernel costs no more than reading and writing the data.
static __global__ void invertBytes(unsigned char* dst, const unsigned char* src, size_t bytes) {
  const size_t word = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if ((word + 1) * sizeof(uint64_t) <= bytes) {
    reinterpret_cast<uint64_t*>(dst)[word] = ~reinterpret_cast<const uint64_t*>(src)[word];
    return;
  }
  for (size_t byte = word * sizeof(uint64_t); byte < bytes; ++byte) {
    dst[byte] = static_cast<unsigned char>(~src[byte]);
  }
}

static void measureRoundTrip(perf::Case& c, perf::Memory hostMemory, size_t bytes) {
  constexpr unsigned threads = 256;
  const size_t blocks = perf::divideRoundingUp(bytes, threads * sizeof(uint64_t));
  const perf::Buffer hostIn(hostMemory, bytes);
  const perf::Buffer deviceIn(perf::Memory::device, bytes);
  const perf::Buffer deviceOut(perf::Memory::device, bytes);
  const perf::Buffer hostOut(hostMemory, bytes);
  const perf::Stream stream;
  const perf::Content pattern = perf::Content::newPattern();
  hostIn.fill(pattern);
  // Every stage is poisoned, or what the warm-up left there could hide a step that was lost.
  c.expectFill(deviceIn, pattern);
  c.expectFill(deviceOut, pattern.inverse());
  c.expectFill(hostOut, pattern.inverse());
  c.setTraffic({2 * bytes, perf::Path::link});
  c.setPoisonTwice();
  c.timeOnHost([&] {
    HIPCHECK(hipMemcpyAsync(deviceIn.data(), hostIn.data(), bytes, hipMemcpyHostToDevice, stream));
    HIP_LAUNCH(invertBytes, blocks, threads, stream, deviceOut.data<unsigned char>(),
               deviceIn.data<unsigned char>(), bytes);
    HIPCHECK(
        hipMemcpyAsync(hostOut.data(), deviceOut.data(), bytes, hipMemcpyDeviceToHost, stream));
    HIPCHECK(hipStreamSynchronize(stream));
  });
}

static void runRoundTrips(perf::Suite& suite) {
  const std::vector<size_t> sizes =
      suite.sizes({16, 64_KiB, perf::gpuOrCpu(4_MiB, 128_KiB), perf::gpuOrCpu(128_MiB, 256_KiB)});
  for (const perf::Memory memory : {perf::Memory::pinned, perf::Memory::pageable}) {
    for (const size_t bytes : sizes) {
      const perf::Name name{"round-trip", perf::axis("memory", perf::nameOf(memory)), bytes};
      suite.run(name.quickIf(memory == perf::Memory::pinned && bytes == 64_KiB),
                [&](perf::Case& c) { measureRoundTrip(c, memory, bytes); });
    }
  }
}

}  // namespace transfers
