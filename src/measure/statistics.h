// The statistics of a stream of samples, in bounded memory.
#pragma once

#include <random>
#include <vector>

#include "perf/result.h"

namespace perf {

// The count, the extremes, the mean and the deviation are exact. So are the quantiles up to
// `capacity` samples; beyond that they come from a uniform random subset of that size.
class SampleSet {
 public:
  explicit SampleSet(size_t capacity = 1 << 16);

  // add and summarize allocate no memory.
  void add(double sample);
  Summary summarize();
  void clear();

  size_t count() const { return count_; }
  // Returns at most `most` samples, evenly spaced among those that are kept.
  std::vector<double> thinned(size_t most) const;

 private:
  size_t capacity_;
  std::vector<double> kept_;
  std::vector<double> sorted_;
  std::mt19937_64 random_;
  size_t count_ = 0;
  double best_ = 0;
  double worst_ = 0;
  double mean_ = 0;
  double squaredDeviations_ = 0;
};

// Fewer samples than this cannot give a 95% interval for the median.
constexpr size_t samplesForInterval = 6;

// Returns how many sorted samples to leave out at each end, to get the narrowest interval that
// holds the true median with at least 95% confidence, whatever the distribution.
size_t samplesOutsideMedianInterval(size_t count);

}  // namespace perf
