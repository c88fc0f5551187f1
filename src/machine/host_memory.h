// Finds how much more memory this process may take before it swaps or is killed.
#pragma once

#include <string>

namespace perf {

// Returns the least memory that is left in the machine or in any control group above this process.
// `root` is the folder that holds /proc and /sys.
size_t availableHostBytes(const std::string& root = "/");

}  // namespace perf
