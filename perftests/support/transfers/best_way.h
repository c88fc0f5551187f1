// The part of a table of advice that names the best way to transfer, and says how good it is.
#pragma once

#include <optional>

#include "perf/advice.h"
#include "perf/detail/text.h"

namespace transfers {

inline std::string bestWayRule() {
  return std::string(perf::clearLeadRule) + " The figures are those of the fastest way.";
}

// Adds a row, if at least two ways gave a figure. After the cells of `row` come the fastest way's
// GB/s, its share of the rate of `mark`, how many times as fast it is as `usualWay`, and its name.
inline void addBestWay(perf::Advice& advice, std::vector<perf::Advice::Cell> row,
                       const std::vector<perf::Contender>& contenders,
                       const std::optional<perf::Result>& mark, const char* usualWay) {
  if (contenders.size() < 2) {
    return;
  }
  const perf::Result& best = perf::fastestWay(contenders).result;
  const perf::Result* usual = perf::findWay(contenders, usualWay);
  row.emplace_back(perf::format("%.1f", best.bytesPerSecond() / 1e9));
  row.emplace_back(mark ? perf::format("%.0f%%", 100 * mark->seconds.median / best.seconds.median)
                        : "-");
  row.emplace_back(
      usual != nullptr ? perf::format("%.1f", usual->seconds.median / best.seconds.median) : "-");
  row.push_back(perf::bestWay(contenders));
  advice.rows.push_back(row);
}

}  // namespace transfers
