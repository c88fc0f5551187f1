// Finds the fastest of several ways to launch the same work, by a short trial on the device.
#pragma once

#include <algorithm>
#include <vector>

#include "perf/handles.h"
#include "perf/options.h"

namespace perf {

// Returns the fastest candidate, but not its time: the case measures the winner afresh, so that a
// lucky trial cannot become the figure. Under --smoke, which judges no time, it launches each
// candidate once and returns the last.
template <typename Candidate, typename Enqueue>
Candidate fastest(const std::vector<Candidate>& candidates, hipStream_t stream,
                  int launchesPerTrial, Enqueue enqueue) {
  if (options().smoke) {
    std::for_each(candidates.begin(), candidates.end(), enqueue);
    return candidates.back();
  }
  const Event start;
  const Event stop;
  const Candidate* best = nullptr;
  double bestSeconds = 0;
  for (const Candidate& candidate : candidates) {
    // This loads the code, and keeps the device busy while the trial is queued.
    enqueue(candidate);
    HIPCHECK(hipEventRecord(start, stream));
    for (int launch = 0; launch < launchesPerTrial; ++launch) {
      enqueue(candidate);
    }
    HIPCHECK(hipEventRecord(stop, stream));
    HIPCHECK(hipEventSynchronize(stop));
    const double seconds = elapsedSeconds(start, stop);
    if (best == nullptr || seconds < bestSeconds) {
      best = &candidate;
      bestSeconds = seconds;
    }
  }
  return *best;
}

}  // namespace perf
