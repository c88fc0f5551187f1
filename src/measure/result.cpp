#include "perf/result.h"

#include <string_view>

#include "perf/errors.h"

namespace perf {

Metric metricByName(const std::string& name, double value) {
  constexpr struct {
    std::string_view ending;
    const char* unit;
    Better better;
  } endings[] = {{"_ns", "ns", Better::lower},     {"_us", "us", Better::lower},
                 {"_ms", "ms", Better::lower},     {"_per_second", "1/s", Better::higher},
                 {"_seconds", "s", Better::lower}, {"_bytes", "B", Better::none},
                 {"_percent", "%", Better::none}};
  for (const auto& [ending, unit, better] : endings) {
    if (name.size() > ending.size() && name.substr(name.size() - ending.size()) == ending) {
      return {name, value, unit, better};
    }
  }
  return {name, value, "", Better::none};
}

void Result::add(const Metric& metric) {
  counters.push_back({metric.name, metric.value});
  metrics.push_back(metric);
}

double Result::counter(const std::string& counterName) const {
  for (const Counter& candidate : counters) {
    if (candidate.name == counterName) {
      return candidate.value;
    }
  }
  throw Failure(name + " has no counter " + counterName);
}

}  // namespace perf
