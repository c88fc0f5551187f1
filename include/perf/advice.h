// Advice is the answer that a program works out from its own figures. Suite::advise prints it and
// puts it in the result file, from which the report shows it.
#pragma once

#include <string>
#include <vector>

#include "perf/result.h"

namespace perf {

struct Advice {
  // The report colours a cell by its mark, and compares marked cells between rounds.
  enum class Mark { none, good, bad, unclear };

  struct Cell {
    Cell(const char* text) : text(text) {}
    Cell(std::string text, Mark mark = Mark::none) : text(std::move(text)), mark(mark) {}

    std::string text;
    Mark mark = Mark::none;
  };

  // A program asks each question once, and puts no figure in it.
  std::string question;
  // Says how the answer follows from the figures, and when it is withheld.
  std::string rule;
  // The table is optional. Each row has one cell for each column.
  std::vector<std::string> columns = {};
  std::vector<std::vector<Cell>> rows = {};
  std::vector<std::string> answers = {};  // whole sentences

  bool empty() const { return rows.empty() && answers.empty(); }
  // Returns the question, the table, the answers and the rule. Each line starts with "# ".
  std::vector<std::string> lines() const;
};

// The rule of clearlyFaster, as a sentence for Advice::rule.
constexpr const char* clearLeadRule =
    "A lead counts only if it is over 10% and the two 95% intervals do not meet. With fewer than "
    "six samples there is no such interval, and the lead must be twofold.";

bool clearlyFaster(const Result& result, const Result& other);

// Returns a cell that reads `ifFaster` or `ifSlower` if `result` is clearly so beside `other`, and
// otherwise "too close to call".
Advice::Cell effectOf(const Result& result, const Result& other, const std::string& ifFaster,
                      const std::string& ifSlower);

// One of several ways to do the same work.
struct Contender {
  std::string way;
  Result result;
};

// Returns the result of that way, or null if it gave none.
const Result* findWay(const std::vector<Contender>& contenders, const std::string& way);
// These two need at least one contender.
const Contender& fastestWay(const std::vector<Contender>& contenders);
// Returns the name of the fastest way if it is clearly faster than every other. Otherwise it
// returns a text such as "too close to call: kernel, pack", which is marked as unclear.
Advice::Cell bestWay(const std::vector<Contender>& contenders);

// Writes a time with three digits and a unit that suits it, as in "48.2 us" or "1.25 s".
std::string formatSeconds(double seconds);

}  // namespace perf
