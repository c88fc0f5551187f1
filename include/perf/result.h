// The one record that passes from a measured case to the reporters.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "perf/name.h"

namespace perf {

// The time that one pass took.
struct Timing {
  double seconds;
  double enqueueSeconds = 0;  // the part of that time which the host spent inside the calls
};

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

// The hardware that the bytes pass through. It decides which bandwidth limit and which cache apply.
enum class Path { other, hostMemory, deviceMemory, link };

// The bytes that one operation moves.
struct Traffic {
  size_t bytes = 0;
  Path path = Path::other;
  size_t workingSetBytes = 0;
  // If true, `bytes` counts a copied byte twice: once when it is read and once when it is written.
  bool readPlusWritten = false;
  // The hardware's limit is multiplied by this: 0.5 for a copy within a device whose bytes count
  // once, and 2 for copies in both directions of a link.
  double limitFactor = 1;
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

// A metric's name and value alone.
struct Counter {
  std::string name;
  double value;
};

// Returns a metric whose unit and direction follow from the end of its name: `setup_ns` is a time
// in ns, and `calls_per_second` a rate. Any other name gives neither.
Metric metricByName(const std::string& name, double value);

// How a case was measured in a pair of processes that `hipperf ab` started.
struct Pairing {
  std::vector<double> sliceSeconds;  // the median of each slice, if the two took turns
  bool tookFirstSlice = false;
  std::string alone;  // If they did not, this says why: cold, threads, size or unmatched.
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
  std::vector<Counter> counters;
  std::vector<Metric> metrics;  // These are the counters, with their units and directions.
  std::vector<Axis> axes;
  Pairing pairing = {};

  void add(const Metric& metric);
  double bytesPerSecond() const { return static_cast<double>(traffic.bytes) / seconds.median; }
  // Returns the value of a metric. Throws Failure if the case has none of that name.
  double counter(const std::string& counterName) const;
};

}  // namespace perf
