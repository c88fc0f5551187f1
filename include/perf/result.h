// The one record that passes from a measured case to the reporters.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "perf/name.h"

namespace perf {

// Of one pass.
struct Timing {
  double seconds;
  double enqueueSeconds = 0;  // the part that the host spent in the calls
};

// Of the samples of a case, in seconds for one operation.
struct Summary {
  size_t count = 0;
  double median = 0;
  double medianLow = 0;  // the median's 95% confidence interval
  double medianHigh = 0;
  double best = 0;
  double p10 = 0;
  double p99 = 0;
  double worst = 0;
  double mean = 0;
  double deviation = 0;

  // Half the confidence interval, as a share of the median.
  double uncertainty() const { return median > 0 ? (medianHigh - medianLow) / 2 / median : 0; }
};

// What the bytes pass through, which decides the limit and the cache that apply.
enum class Path { other, hostMemory, deviceMemory, link };

// The bytes of one operation.
struct Traffic {
  size_t bytes = 0;
  Path path = Path::other;
  size_t workingSetBytes = 0;
  bool readPlusWritten = false;  // otherwise a copied byte counts once
  double limitFactor = 1;        // 0.5 for a device copy counted once; 2 for both link directions
};

struct Limit {
  std::string name;
  double bytesPerSecond;
};

// Which way a figure should move. A setting, such as a block size, has `none`.
enum class Better { none, lower, higher };

// A further figure of a case, beside its time.
struct Metric {
  std::string name;
  double value;
  std::string unit = "";  // NOLINT(readability-redundant-string-init): lets {name, value} omit it
  Better better = Better::none;
};
using Counter = Metric;

// Returns a metric whose unit and direction follow from the end of its name: `setup_ns` is a time
// in ns, and `calls_per_second` a rate. Any other name gives neither.
Metric metricByName(const std::string& name, double value);

struct Result {
  std::string name;
  int index = 0;
  std::vector<Axis> axes;
  Summary seconds;
  std::vector<double> sampleSeconds;  // a bounded, evenly spaced subset
  std::optional<double> enqueueSeconds;
  size_t warmups = 0;
  size_t batch = 1;  // operations in one sample
  bool timedByEvents = false;
  bool verified = false;
  Traffic traffic;
  std::optional<Limit> limit;
  std::vector<std::string> flags;
  std::vector<Metric> counters;

  double bytesPerSecond() const { return static_cast<double>(traffic.bytes) / seconds.median; }
  // Throws if the case has no such counter.
  double counter(const std::string& counterName) const;
};

}  // namespace perf
