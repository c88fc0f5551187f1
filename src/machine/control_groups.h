// Finds how much CPU time and memory this process may take, by the control groups that limit it.
// `root` is the folder that holds /proc and /sys.
#pragma once

#include <filesystem>
#include <optional>

namespace perf {

// Returns how many CPUs' worth of time the tightest group allows, or nothing if none has a quota.
std::optional<double> cpuQuota(const std::filesystem::path& root);

// Returns the least memory that is left in the machine or in any control group above this process.
size_t availableHostBytes(const std::filesystem::path& root = "/");

}  // namespace perf
