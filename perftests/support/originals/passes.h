// The passes of the original programs: a fixed number of calls, and then one wait.
#pragma once

#include <algorithm>
#include <cmath>

#include "perf/perf.h"

namespace originals {

// The smallest odd number of samples whose median has a confidence interval.
constexpr size_t mostPasses = 7;

// One warm-up, and as many passes as together move `budgetBytes`.
inline perf::Counts passesWithin(size_t budgetBytes, size_t passBytes) {
  return {1, std::clamp<size_t>(budgetBytes / passBytes, 1, mostPasses)};
}

// For a count that no line prints. The CPU makes fewer calls once they are large.
inline size_t callsInPass(size_t callsOnGpu, size_t callBytes) {
  return perf::repeats(
      perf::gpuOrCpu(callsOnGpu, std::clamp<size_t>(4_MiB / callBytes, 1, callsOnGpu)));
}

// Of the largest square that fits in so many bytes.
inline size_t sideOfSquare(size_t bytes) {
  return static_cast<size_t>(std::sqrt(static_cast<double>(bytes)));
}

// One sample is `launches` calls and a wait for the device. The figures are for one launch.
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
