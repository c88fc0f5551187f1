// Applies the health rules of tools/hipperf/data/health.json to a result file (docs/doctor.md).
// tools/hipperf/health does the same in Python, and a test keeps the two in agreement.
#pragma once

#include <string>
#include <vector>

namespace perf {

struct Check {
  std::string name;
  std::string title;
  std::string verdict;  // ok, warn, bad or unknown
  std::string figure;
  std::string expected;
  std::string cause;   // the likely cause of a finding, or empty
  std::string advice;  // the next thing to try
};

struct Checkup {
  std::vector<Check> checks;
  std::string verdict;  // ok, warn, bad or undecided
  std::string answer;
};

// `resultFile` is the text of one program's result file.
Checkup examine(const std::string& resultFile);

}  // namespace perf
