// The closing lines of hipPerfTransferStrategy: which strategy to use at which size.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "perf/advice.h"
#include "perf/detail/text.h"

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

constexpr const char* rule =
    "The `fastest` columns name the winner however narrow its lead is. The rest counts only a lead "
    "of over 10%, which must last to the next size where that is at most twice as large. Where "
    "they disagree, follow `used once` and `reused`.";

// Returns the advice for one direction. It is empty unless at least two strategies gave a figure at
// some size.
inline perf::Advice adviceFor(const std::string& direction, std::vector<Row> rows) {
  perf::Advice advice{
      "Which strategy is best for " + direction + " transfers?",
      rule,
      {"size", "fastest-once", "fastest-reused", "uses-repay-pinned", "uses-repay-registered"}};
  rows.erase(
      std::remove_if(rows.begin(), rows.end(), [](const Row& row) { return row.costs.size() < 2; }),
      rows.end());
  std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) { return a.bytes < b.bytes; });
  for (const Row& row : rows) {
    advice.rows.push_back({perf::formatBytes(row.bytes), winner(row, usedOnce).strategy,
                           winner(row, reused).strategy, transfersToRepay(row, "pinned"),
                           transfersToRepay(row, "registered")});
  }
  if (!rows.empty()) {
    advice.answers = {"used once: " + crossovers(rows, usedOnce),
                      "reused: " + crossovers(rows, reused)};
  }
  return advice;
}

// Scripts read these lines by their direction and their columns, so they have a layout of their
// own.
inline std::vector<std::string> linesOf(const char* direction, const perf::Advice& advice) {
  const auto tableLine = [&](const std::vector<perf::Advice::Cell>& cells) {
    return perf::format("# %s %10s  %-14s %-14s %17s %22s", direction, cells[0].text.c_str(),
                        cells[1].text.c_str(), cells[2].text.c_str(), cells[3].text.c_str(),
                        cells[4].text.c_str());
  };
  std::vector<std::string> lines = {tableLine({advice.columns.begin(), advice.columns.end()})};
  for (const std::vector<perf::Advice::Cell>& row : advice.rows) {
    lines.push_back(tableLine(row));
  }
  for (const std::string& answer : advice.answers) {
    lines.push_back(perf::format("# %s %s", direction, answer.c_str()));
  }
  lines.push_back("# Rule: " + advice.rule);
  return lines;
}

}  // namespace transfers
