// Times a long run of small copies or memsets, each of which works on its own piece of a buffer.
#pragma once

#include <algorithm>

#include "perf/perf.h"

namespace copies {

// Times `enqueueAll`, which queues the work for all pieces. The figures are for one piece. The gate
// is not used, because a stream that is held back may not have room for that many calls.
inline void timeBurst(perf::Case& c, hipStream_t stream, size_t pieces,
                      const perf::Action& enqueueAll) {
  perf::Traffic traffic = c.result().traffic;
  traffic.bytes /= pieces;
  c.setTraffic(traffic);
  c.setOperationsPerCall(pieces);
  c.setMayBlock();
  c.timeOn(stream, enqueueAll);
}

// Returns a pitch that leaves a gap after each row, so that no runtime can merge two rows.
inline size_t pitchWithGap(size_t width) { return perf::roundUp(width + 1, 512); }

// Returns the shape of an `advancing` case, in which each call works on the next row. On a GPU,
// 1024 small pieces are spread over 128 MiB. Larger pieces are fewer.
inline perf::Shape advancingShape(size_t bytes) {
  const size_t leastPitch = perf::smokeOr(0, perf::gpuOrCpu(128_KiB, 0));
  const size_t pitch = std::max(pitchWithGap(bytes), leastPitch);
  const size_t pieces = std::clamp<size_t>(128_MiB / pitch, 1, perf::gpuOrCpu(1024, 4));
  return {bytes, perf::repeats(pieces), pitch};
}

// Runs the `advancing` cases of one call, whose names start with `start`.
inline void runAdvancing(perf::Suite& suite, const perf::Name& start,
                         void (*measure)(perf::Case&, const perf::Shape&)) {
  for (const size_t bytes : suite.sizes({256, 4_KiB})) {
    suite.run(start.then({bytes, perf::axis("address", "advancing")}).quickIf(false),
              [&](perf::Case& c) { measure(c, advancingShape(bytes)); });
  }
}

}  // namespace copies
