// The one record that passes from a measured case to the reporters.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "perf/case_tuning.h"
#include "perf/errors.h"
#include "perf/name.h"

namespace perf {

// The statistics of a case's samples. Each time is in seconds for one operation.
struct Summary {
  size_t count = 0;
  double median = 0;
  double medianLow = 0;  // medianLow to medianHigh is the median's 95% confidence interval.
  double medianHigh = 0;
  double best = 0;
  double p10 = 0;
  double p99 = 0;
  double worst = 0;
  double mean = 0;
  double deviation = 0;

  // Returns half the width of the confidence interval, as a share of the median.
  double uncertainty() const { return median > 0 ? (medianHigh - medianLow) / 2 / median : 0; }
};

struct Limit {
  std::string name;
  double bytesPerSecond;
};

// Says which way a figure should move. A setting, such as a block size, has `none`.
enum class Better { none, lower, higher };

// A further figure of a case, beside its time.
struct Metric {
  std::string name;
  double value;
  std::string unit;
  Better better;
};

// How a case was measured in a pair of processes that `hipperf ab` started.
struct Pairing {
  std::vector<double> sliceSeconds;  // the median of each slice, if the two took turns
  bool tookFirstSlice = false;
  std::string alone;  // If they did not, this says why: cold, threads, size or unmatched.
};

// What happened in the timed spans of one sample.
struct Costs {
  double driverCalls = 0;
  double pageFaults = 0;
  double sleeps = 0;
  double waitShare = 0;  // the share of the host's time that was spent in waits for the device
};

struct Result {
  std::string name;
  int index = 0;
  Summary seconds;
  std::vector<double> sampleSeconds;  // A bounded number of the samples, evenly spaced.
  std::optional<double> enqueueSeconds;
  size_t warmups = 0;
  size_t batch = 1;  // the number of operations in one sample
  bool timedByEvents = false;
  bool verified = false;
  Traffic traffic;
  std::optional<Limit> limit;
  std::vector<std::string> flags;
  std::vector<Metric> metrics;
  std::vector<Axis> axes;
  Pairing pairing = {};
  Costs costs = {};
  double elapsedSeconds = 0;  // of the whole case, with its set-up and verification

  double bytesPerSecond() const { return static_cast<double>(traffic.bytes) / seconds.median; }
  // Returns the value of a metric. Throws Failure if the case has none of that name.
  double metric(const std::string& metricName) const {
    for (const Metric& candidate : metrics) {
      if (candidate.name == metricName) {
        return candidate.value;
      }
    }
    throw Failure(name + " has no metric " + metricName);
  }
};

}  // namespace perf
