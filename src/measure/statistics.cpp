#include "measure/statistics.h"

#include <algorithm>
#include <cmath>

namespace perf {
namespace {

// Interpolates between the two nearest ranks.
double quantile(const std::vector<double>& sorted, double share) {
  const double rank = share * static_cast<double>(sorted.size() - 1);
  const double below = sorted[static_cast<size_t>(std::floor(rank))];
  const double above = sorted[static_cast<size_t>(std::ceil(rank))];
  return below + (above - below) * (rank - std::floor(rank));
}

}  // namespace

// The number of samples below the true median is binomial with p = 1/2.
size_t samplesOutsideMedianInterval(size_t count) {
  const auto n = static_cast<double>(count);
  double logProbability = -n * std::log(2.0);
  double tail = std::exp(logProbability);
  for (size_t outside = 0;; ++outside) {
    const auto k = static_cast<double>(outside);
    logProbability += std::log((n - k) / (k + 1));
    tail += std::exp(logProbability);
    if (tail > 0.025) {
      return outside;
    }
  }
}

SampleSet::SampleSet(size_t capacity) : capacity_(capacity) {
  kept_.reserve(capacity);
  sorted_.reserve(capacity);
}

void SampleSet::add(double sample) {
  best_ = count_ == 0 ? sample : std::min(best_, sample);
  worst_ = count_ == 0 ? sample : std::max(worst_, sample);
  ++count_;
  const double offset = sample - mean_;
  mean_ += offset / static_cast<double>(count_);
  squaredDeviations_ += offset * (sample - mean_);
  if (kept_.size() < capacity_) {
    kept_.push_back(sample);
  } else if (const size_t slot = random_() % count_; slot < capacity_) {
    kept_[slot] = sample;
  }
}

void SampleSet::clear() {
  kept_.clear();
  count_ = 0;
  mean_ = squaredDeviations_ = 0;
}

Summary SampleSet::summarize() {
  Summary summary;
  if (count_ == 0) {
    return summary;
  }
  sorted_.assign(kept_.begin(), kept_.end());
  std::sort(sorted_.begin(), sorted_.end());
  const size_t outside = samplesOutsideMedianInterval(sorted_.size());
  summary.count = count_;
  summary.median = quantile(sorted_, 0.5);
  summary.medianLow = sorted_[outside];
  summary.medianHigh = sorted_[sorted_.size() - 1 - outside];
  summary.best = best_;
  summary.p10 = quantile(sorted_, 0.1);
  summary.p99 = quantile(sorted_, 0.99);
  summary.worst = worst_;
  summary.mean = mean_;
  summary.deviation =
      count_ > 1 ? std::sqrt(squaredDeviations_ / static_cast<double>(count_ - 1)) : 0;
  return summary;
}

std::vector<double> SampleSet::thinned(size_t most) const {
  std::vector<double> samples(std::min(most, kept_.size()));
  for (size_t index = 0; index < samples.size(); ++index) {
    samples[index] = kept_[index * kept_.size() / samples.size()];
  }
  return samples;
}

}  // namespace perf
