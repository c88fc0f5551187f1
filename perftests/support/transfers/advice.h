// The closing lines of hipPerfTransferStrategy: which strategy to use at which size.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "perf/text.h"

namespace transfers {

struct Cost {
  std::string strategy;
  double transferSeconds;
  double setUpSeconds;
};

struct Row {
  size_t bytes;
  // The costs of the strategies that gave a figure, with the simplest strategy first.
  std::vector<Cost> costs;

  const Cost* find(const std::string& strategy) const {
    const auto found = std::find_if(costs.begin(), costs.end(),
                                    [&](const Cost& cost) { return cost.strategy == strategy; });
    return found == costs.end() ? nullptr : &*found;
  }
};

using Seconds = double (*)(const Cost&);
inline double usedOnce(const Cost& cost) { return cost.setUpSeconds + cost.transferSeconds; }
inline double reused(const Cost& cost) { return cost.transferSeconds; }

inline const Cost& winner(const Row& row, Seconds seconds) {
  return *std::min_element(row.costs.begin(), row.costs.end(),
                           [&](const Cost& a, const Cost& b) { return seconds(a) < seconds(b); });
}

// Returns whether `strategy` is more than 10% faster than `other`. Small transfers vary by that
// much from one case to the next.
inline bool clearlyBeats(const Row& row, const std::string& strategy, const std::string& other,
                         Seconds seconds) {
  const Cost* ours = row.find(strategy);
  const Cost* theirs = row.find(other);
  return ours != nullptr && (theirs == nullptr || 1.1 * seconds(*ours) < seconds(*theirs));
}

// Returns the number of transfers after which a strategy has saved the cost of its set-up, compared
// with pageable memory.
inline std::string transfersToRepay(const Row& row, const std::string& strategy) {
  const Cost* pageable = row.find("pageable");
  const Cost* other = row.find(strategy);
  if (pageable == nullptr || other == nullptr) {
    return "-";
  }
  if (!clearlyBeats(row, strategy, "pageable", reused)) {
    return "never";
  }
  return perf::format("%.0f", std::ceil(other->setUpSeconds /
                                        (pageable->transferSeconds - other->transferSeconds)));
}

// Returns a text such as "pageable from 1B, pinned from 64KiB". The simplest strategy leads until
// another clearly beats it. Where the sizes are close together, that must hold at the next size
// too, so that noise does not list a crossover at every size.
inline std::string crossovers(const std::vector<Row>& rows, Seconds seconds) {
  std::string text;
  std::string leader = rows.front().costs.front().strategy;
  for (auto row = rows.begin(); row != rows.end(); ++row) {
    const std::string& best = winner(*row, seconds).strategy;
    const auto next = row + 1 != rows.end() && row[1].bytes <= 2 * row->bytes ? row + 1 : row;
    const bool overtaken =
        clearlyBeats(*row, best, leader, seconds) && clearlyBeats(*next, best, leader, seconds);
    if (overtaken) {
      leader = best;
    }
    if (overtaken || text.empty()) {
      text += (text.empty() ? "" : ", ") + leader + " from " + perf::formatBytes(row->bytes);
    }
  }
  return text;
}

// Returns the lines of advice for one direction. There are none unless at least two strategies gave
// a figure at some size.
inline std::vector<std::string> adviceLines(const char* direction, std::vector<Row> rows) {
  rows.erase(
      std::remove_if(rows.begin(), rows.end(), [](const Row& row) { return row.costs.size() < 2; }),
      rows.end());
  if (rows.empty()) {
    return {};
  }
  std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) { return a.bytes < b.bytes; });
  const auto tableLine = [&](const std::vector<std::string>& cells) {
    return perf::format("# %s %10s  %-14s %-14s %17s %22s", direction, cells[0].c_str(),
                        cells[1].c_str(), cells[2].c_str(), cells[3].c_str(), cells[4].c_str());
  };
  std::vector<std::string> text = {tableLine(
      {"size", "fastest-once", "fastest-reused", "uses-repay-pinned", "uses-repay-registered"})};
  for (const Row& row : rows) {
    text.push_back(tableLine({perf::formatBytes(row.bytes), winner(row, usedOnce).strategy,
                              winner(row, reused).strategy, transfersToRepay(row, "pinned"),
                              transfersToRepay(row, "registered")}));
  }
  text.push_back(perf::format("# %s used once: %s", direction, crossovers(rows, usedOnce).c_str()));
  text.push_back(perf::format("# %s reused: %s", direction, crossovers(rows, reused).c_str()));
  return text;
}

}  // namespace transfers
