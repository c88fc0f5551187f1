// How much more memory this process may take before it swaps or is killed.
#pragma once

#include <string>

namespace perf {

// The least of what the machine and each control group above this process have left. `root` is
// where /proc and /sys are found.
size_t availableHostBytes(const std::string& root = "/");

}  // namespace perf
