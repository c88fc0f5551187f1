// Judges a GPU's health from a result file.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "doctor/checks.h"

namespace perf::doctor {

struct Check {
  std::string name;
  std::string title;
  Finding finding;
};

struct Checkup {
  std::vector<Check> checks;
  std::string verdict;  // ok, warn, bad or undecided
  std::string answer;   // the verdict as a sentence
  std::map<std::string, double> changedBounds;
  uint32_t checksum = 0;  // of the evidence

  // Returns null if no check of this name applied.
  const Check* find(const std::string& name) const;
};

Checkup examine(const Evidence& file, const Bounds& bounds);

}  // namespace perf::doctor
