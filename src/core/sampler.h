// The warm-up loop and the sampling loop, with the stopping rule (docs/method.md).
#pragma once

#include <functional>
#include <optional>

#include "perf/options.h"
#include "perf/result.h"

namespace perf {

struct SamplingPlan {
  std::optional<size_t> warmups;
  std::optional<size_t> iterations;
  double budgetSeconds = 0;
  // Whether the budget may end the warm-up, or the sampling, short of its count.
  bool budgetEndsWarmups = false;
  bool budgetEndsIterations = false;
  // False under --smoke, where every sample is zero whatever the clock said.
  bool timed = true;
};

// A case's own counts give way to the command line's, and to a budget that the user chose.
SamplingPlan planSampling(std::optional<size_t> ownWarmups, std::optional<size_t> ownIterations,
                          const Options& options);

struct Samples {
  Summary seconds;
  std::vector<double> thinnedSeconds;
  double enqueueSeconds;
};

// Returns the number of passes made.
size_t warmUp(const SamplingPlan& plan, const std::function<void()>& pass);

// Each pass holds `operations` operations. Throws Failure for a timing that is no duration.
Samples sample(const SamplingPlan& plan, size_t operations, const std::function<Timing()>& pass);

bool isSteady(const Summary& summary);

}  // namespace perf
