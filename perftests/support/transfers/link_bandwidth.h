// Measures the bandwidth of one transfer across a link, or of several at once.
#pragma once

#include <algorithm>

#include "link_transfers.h"
#include "perf/search.h"

namespace transfers {

inline void pickBlocks(perf::Case& c, Transfers& transfers, size_t bytes) {
  const auto units = static_cast<size_t>(perf::device().computeUnits);
  const std::vector<size_t> candidates = {perf::divideRoundingUp(units, 8),
                                          perf::divideRoundingUp(units, 4),
                                          perf::divideRoundingUp(units, 2),
                                          units,
                                          2 * units,
                                          4 * units};
  transfers.setBytes(std::min(bytes, 64_MiB));
  transfers.gridBlocks = perf::fastest(candidates, transfers.stream(), 1, [&](size_t blocks) {
    transfers.gridBlocks = blocks;
    transfers.enqueue();
  });
  transfers.setBytes(bytes);
  c.addMetric("grid_blocks", static_cast<double>(transfers.gridBlocks));
}

// `underLoad`, if given, is called after the samples, while further transfers are in flight.
inline void measureRoutes(perf::Case& c, const std::vector<Route>& routes, Method method,
                          size_t bytes, const perf::Action& underLoad = nullptr) {
  Transfers transfers(routes, method, bytes);
  transfers.repeats = perf::repeats(perf::gpuOrCpu(std::clamp<size_t>(64_MiB / bytes, 1, 16), 1));
  if (method == Method::kernel) {
    pickBlocks(c, transfers, bytes);
  }
  c.setWorkShare(transfers.balance());
  transfers.expectIn(c);

  // The only known limit is that of the chosen GPU's link to the host. It counts once for each
  // direction in use.
  const bool oneLink = std::all_of(routes.begin(), routes.end(), [](const Route& route) {
    return !route.betweenGpus() && route.worker() == perf::device().id;
  });
  c.setTraffic({routes.size() * bytes, oneLink ? perf::Path::link : perf::Path::other, 0, false,
                static_cast<double>(routes.size())});
  c.setBatch(1);
  c.setOperationsPerCall(transfers.repeats);
  c.timeOn(transfers.stream(), [&] { transfers.enqueue(); });

  if (routes.size() > 1) {
    const double overlap = transfers.overlap();
    c.addMetric("overlap_share", overlap);
    if (overlap < 0.75 || transfers.starvesALane()) {
      c.addFlag("poor-overlap");
    }
  }
  if (underLoad) {
    transfers.repeats *= perf::repeats(4);
    transfers.enqueue();
    underLoad();
    HIPCHECK(hipStreamSynchronize(transfers.stream()));
  }
}

}  // namespace transfers
