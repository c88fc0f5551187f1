// Finds the control groups that limit this process.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace perf {

// Returns the folders of this process's group and of every group above it. `controller` is such as
// "memory" for version 1 of control groups, and empty for version 2. `root` holds /proc and /sys.
std::vector<std::filesystem::path> controlGroups(const std::filesystem::path& root,
                                                 const std::string& controller);

// Returns how many CPUs' worth of time the tightest group allows, or nothing if none has a quota.
std::optional<double> cpuQuota(const std::filesystem::path& root);

}  // namespace perf
