// Decides which of a program's cases the command line asks for.
#pragma once

#include <vector>

#include "perf/name.h"
#include "perf/options.h"

namespace perf {

// Returns the numbers of the selected cases, in order. Throws UsageError if there are none, or if a
// number or the filter is bad.
std::vector<int> selectCases(const std::vector<Name>& cases, const Options& options);

// Returns the sizes that a program runs in place of its own. --smoke changes only the smallest, so
// that every case keeps its number.
std::vector<size_t> selectSizes(std::vector<size_t> own, const Options& options, size_t smokeBytes);

}  // namespace perf
