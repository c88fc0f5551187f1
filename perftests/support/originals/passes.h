// Helpers for the passes of the original programs, which make a fixed number of calls and then
// wait.
#pragma once

#include <algorithm>
#include <cmath>

#include "perf/perf.h"

namespace originals {

// Seven is the smallest odd number of samples whose median has a confidence interval.
constexpr size_t mostPasses = 7;

// Returns counts of one warm-up, and as many samples (1 to 7) as together move `budgetBytes`.
inline perf::Counts passesWithin(size_t budgetBytes, size_t passBytes) {
  return {1, std::clamp<size_t>(budgetBytes / passBytes, 1, mostPasses)};
}

// Returns the number of calls in a pass. The host platform makes fewer if they are large, and so
// does --smoke. Use this only for a count that no line prints.
inline size_t callsInPass(size_t callsOnGpu, size_t callBytes) {
  return perf::repeats(
      perf::gpuOrCpu(callsOnGpu, std::clamp<size_t>(4_MiB / callBytes, 1, callsOnGpu)));
}

// Returns the side of the largest square of bytes that fits in `bytes`.
inline size_t sideOfSquare(size_t bytes) {
  return static_cast<size_t>(std::sqrt(static_cast<double>(bytes)));
}

// Times samples of `launches` calls and one wait for the device. The figures are for one launch.
template <typename Launch>
void timeLaunchRun(perf::Case& c, size_t launches, Launch launch) {
  const size_t onGpu = perf::options().quick ? std::min<size_t>(launches, 20) : launches;
  launches = perf::repeats(perf::gpuOrCpu(onGpu, 1));
  c.setOperationsPerCall(launches);
  c.timeOnHost([&] {
    for (size_t done = 0; done < launches; ++done) {
      launch();
    }
    HIPCHECK(hipDeviceSynchronize());
  });
}

}  // namespace originals
