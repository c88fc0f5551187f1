// The warm-up loop and the sampling loop, with the stopping rule (docs/method.md).
#pragma once

#include <functional>
#include <optional>

#include "measure/statistics.h"
#include "perf/options.h"
#include "perf/result.h"

namespace perf {

struct SamplingPlan {
  std::optional<size_t> warmups;
  std::optional<size_t> iterations;
  double budgetSeconds = 0;
  // These say whether the time budget may end the warm-up, or the sampling, before its count.
  bool budgetEndsWarmups = false;
  bool budgetEndsIterations = false;
  // This is false under --smoke, which runs the passes but records their times as zero.
  bool timed = true;
};

// Combines a case's own counts with the options. --warmups and --iterations replace those counts,
// and a time budget that the user chose (--quick or --max-time) may cut them short.
SamplingPlan planSampling(std::optional<size_t> ownWarmups, std::optional<size_t> ownIterations,
                          const Options& options);

struct Samples {
  Summary seconds;
  std::vector<double> thinnedSeconds;
  double enqueueSeconds;
};

// Collects the times of a case's passes, each divided by the number of operations in a pass.
class PassTimes {
 public:
  explicit PassTimes(size_t operations) : operations_(operations) {}

  // Returns the time of one operation. Throws Failure if a time is negative or not finite.
  double add(const Timing& timing);
  size_t count() const { return seconds_.count(); }
  bool areSteady();
  Samples summarize();

 private:
  size_t operations_;
  SampleSet seconds_;
  SampleSet enqueueSeconds_;
};

// Runs the warm-up, and returns the number of passes that it made.
size_t warmUp(const SamplingPlan& plan, const std::function<void()>& pass);

// Takes the samples, and divides the time of each pass by `operations`. Throws Failure if a time is
// negative or not finite.
Samples sample(const SamplingPlan& plan, size_t operations, const std::function<Timing()>& pass);

bool isSteady(const Summary& summary);

// Returns whether the figure should not be used, because it may be off by more than a tenth.
// `operations` is the number of them in one sample.
bool isNoisy(const Summary& summary, double operations);

}  // namespace perf
