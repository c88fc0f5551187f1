// Works out after how many replays a graph has paid for itself.
#pragma once

#include <algorithm>
#include <cmath>

#include "perf/advice.h"
#include "perf/detail/text.h"

namespace graphs {

constexpr const char* breakEvenRule =
    "The set-up is capturing or else building the graph, and instantiating it. A graph pays once "
    "the set-up, the first launch and the replays take no longer than as many direct launches on "
    "one stream. ";

// `firstSeconds` is the time of the set-up and the first launch together.
inline perf::Advice::Cell replaysToPay(double firstSeconds, const perf::Result& direct,
                                       const perf::Result& replay) {
  const double savedSeconds = direct.seconds.median - replay.seconds.median;
  const double replays =
      std::max(0.0, std::ceil((firstSeconds - direct.seconds.median) / savedSeconds));
  return perf::effectOf(replay, direct, perf::format("%.0f", replays), "never");
}

}  // namespace graphs
