// Decides a cell of hipPerfOverlap's matrix.
#pragma once

#include <optional>

#include "perf/advice.h"

namespace overlap {

constexpr const char* matrixRule =
    "Each time is set against the same time on an idle GPU. It `waits` if it grew by over half of "
    "the long work's time, and `runs` if it grew by under a fifth. It is `unclear` between those, "
    "and if the long work was too short to show a wait.";

// `idle` and `busy` are one case without and with the long work.
inline perf::Advice::Cell verdict(const std::optional<perf::Result>& idle,
                                  const std::optional<perf::Result>& busy) {
  using Mark = perf::Advice::Mark;
  if (!idle || !busy) {
    return "-";
  }
  const double longSeconds = busy->counter("long_work_ms") / 1e3;
  const double addedSeconds = busy->seconds.median - idle->seconds.median;
  if (longSeconds > 2 * idle->seconds.median) {
    if (addedSeconds > longSeconds / 2) {
      return {"waits", Mark::bad};
    }
    if (addedSeconds < longSeconds / 5) {
      return {"runs", Mark::good};
    }
  }
  return {"unclear", Mark::unclear};
}

}  // namespace overlap
