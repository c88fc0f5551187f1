// Copies between pinned memory and one device, on several streams at once.
#pragma once

#include <algorithm>
#include <deque>

#include "perf/perf.h"

namespace transfers {

// Each stream copies its own row of the buffers. The figures are for one copy on every stream.
inline void measureStreamCopies(perf::Case& c, const perf::Direction& direction, size_t count,
                                size_t bytes) {
  const perf::Shape shape = perf::Shape::aligned(bytes, count);
  const perf::Buffer src(direction.source, shape);
  const perf::Buffer dst(direction.destination, shape);
  std::deque<perf::Stream> streams;
  while (streams.size() < count) {
    streams.emplace_back(hipStreamNonBlocking);
  }
  const size_t rounds =
      perf::repeats(perf::gpuOrCpu(std::clamp<size_t>(64_MiB / shape.bytes(), 1, 32), 1));
  c.expectCopy(dst, src);
  c.setOperationsPerCall(rounds);
  c.timeOnHost([&] {
    for (size_t copy = 0; copy < rounds * count; ++copy) {
      const size_t row = copy % count;
      HIPCHECK(hipMemcpyAsync(dst.data<char>() + row * shape.pitch,
                              src.data<char>() + row * shape.pitch, bytes, direction.kind,
                              streams[row]));
    }
    for (const perf::Stream& stream : streams) {
      HIPCHECK(hipStreamSynchronize(stream));
    }
  });
}

inline void runStreamCopies(perf::Suite& suite) {
  using perf::Memory;
  constexpr perf::Direction directions[] = {
      {"H2D", hipMemcpyHostToDevice, Memory::pinned, Memory::device},
      {"D2H", hipMemcpyDeviceToHost, Memory::device, Memory::pinned}};
  const std::vector<size_t> sizes =
      suite.sizes({16_KiB, perf::gpuOrCpu(1_MiB, 32_KiB), perf::gpuOrCpu(32_MiB, 64_KiB)});
  for (const perf::Direction& direction : directions) {
    for (const size_t streams : {1, 4, 16}) {
      for (const size_t bytes : sizes) {
        const perf::Name name{"stream-copies", perf::axis("direction", direction.name),
                              perf::axis("streams", streams).as("{}-streams"), bytes};
        const bool quick = direction.source == Memory::pinned && streams == 4 && bytes == 16_KiB;
        suite.run(name.quickIf(quick).smokeIf(streams > 1),
                  [&](perf::Case& c) { measureStreamCopies(c, direction, streams, bytes); });
      }
    }
  }
}

}  // namespace transfers
