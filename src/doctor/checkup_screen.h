// Lays the checks of hipPerfDoctor out as lines of text.
#pragma once

#include <string>
#include <vector>

#include "doctor/health.h"

namespace perf::doctor {

// Returns a heading and a line for each check. As far as `mostLines` allows, a finding has its
// cause and its advice below it. The bad ones get that room first.
std::vector<std::string> checkupLines(const Checkup& checkup, size_t mostLines);

// Prints the answer and the closing line, and returns the exit code.
int printAnswer(const Checkup& checkup);

}  // namespace perf::doctor
