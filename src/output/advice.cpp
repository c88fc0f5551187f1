#include "perf/advice.h"

#include <algorithm>

#include "measure/statistics.h"
#include "perf/detail/text.h"
#include "perf/errors.h"

namespace perf {
namespace {

std::vector<std::string> tableLines(const Advice& advice) {
  std::vector<std::vector<Advice::Cell>> table = {{advice.columns.begin(), advice.columns.end()}};
  table.insert(table.end(), advice.rows.begin(), advice.rows.end());
  std::vector<size_t> widths(advice.columns.size());
  for (const std::vector<Advice::Cell>& row : table) {
    if (row.size() != widths.size()) {
      throw Failure(
          format("a row of advice has %zu cells for %zu columns", row.size(), widths.size()));
    }
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].text.size());
    }
  }
  std::vector<std::string> lines;
  for (const std::vector<Advice::Cell>& row : table) {
    std::string line = "# ";
    for (size_t column = 0; column < row.size(); ++column) {
      line += format("  %-*s", static_cast<int>(widths[column]), row[column].text.c_str());
    }
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
  return lines;
}

}  // namespace

std::vector<std::string> Advice::lines() const {
  std::vector<std::string> text = rows.empty() ? std::vector<std::string>() : tableLines(*this);
  text.insert(text.begin(), "# " + question);
  for (const std::string& answer : answers) {
    text.push_back("# " + answer);
  }
  text.push_back("# Rule: " + rule);
  return text;
}

bool clearlyFaster(const Result& result, const Result& other) {
  const bool haveIntervals =
      std::min(result.seconds.count, other.seconds.count) >= samplesForInterval;
  return (haveIntervals ? 1.1 : 2) * result.seconds.median < other.seconds.median &&
         result.seconds.medianHigh < other.seconds.medianLow;
}

Advice::Cell effectOf(const Result& result, const Result& other, const std::string& ifFaster,
                      const std::string& ifSlower) {
  return clearlyFaster(result, other)   ? Advice::Cell(ifFaster, Advice::Mark::good)
         : clearlyFaster(other, result) ? Advice::Cell(ifSlower, Advice::Mark::bad)
                                        : Advice::Cell("too close to call", Advice::Mark::unclear);
}

const Result* findWay(const std::vector<Contender>& contenders, const std::string& way) {
  const auto found = std::find_if(contenders.begin(), contenders.end(),
                                  [&](const Contender& one) { return one.way == way; });
  return found == contenders.end() ? nullptr : &found->result;
}

const Contender& fastestWay(const std::vector<Contender>& contenders) {
  return *std::min_element(contenders.begin(), contenders.end(),
                           [](const Contender& a, const Contender& b) {
                             return a.result.seconds.median < b.result.seconds.median;
                           });
}

Advice::Cell bestWay(const std::vector<Contender>& contenders) {
  const Contender& fastest = fastestWay(contenders);
  std::string close;
  size_t closeCount = 0;
  for (const Contender& contender : contenders) {
    if (!clearlyFaster(fastest.result, contender.result)) {
      close += (closeCount++ == 0 ? "" : ", ") + contender.way;
    }
  }
  return closeCount == 1 ? Advice::Cell(fastest.way, Advice::Mark::good)
                         : Advice::Cell("too close to call: " + close, Advice::Mark::unclear);
}

std::string formatSeconds(double seconds) {
  // Each bound is where three digits would round up to 1000.
  return seconds < 999.5e-6   ? format("%.3g us", seconds * 1e6)
         : seconds < 999.5e-3 ? format("%.3g ms", seconds * 1e3)
                              : format("%.3g s", seconds);
}

}  // namespace perf
