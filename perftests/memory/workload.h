// Sizes and counts for the programs whose passes have a fixed number of calls.
#pragma once

#include <algorithm>
#include <cmath>

#include "perf/perf.h"

namespace workload {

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

inline std::vector<size_t> doubling(size_t firstBytes, size_t lastBytes) {
  std::vector<size_t> sizes;
  for (size_t bytes = firstBytes; bytes <= lastBytes; bytes *= 2) {
    sizes.push_back(bytes);
  }
  return sizes;
}

// Of the largest square that fits in so many bytes.
inline size_t sideOfSquare(size_t bytes) {
  return static_cast<size_t>(std::sqrt(static_cast<double>(bytes)));
}

}  // namespace workload
