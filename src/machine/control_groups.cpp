#include "machine/control_groups.h"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "machine/sysfs.h"

namespace perf {
namespace {

namespace fs = std::filesystem;

// A line of /proc/self/cgroup reads "0::/path" in version 2, and "4:cpu,cpuacct:/path" in
// version 1.
fs::path ownGroup(const fs::path& root, const std::string& controller) {
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(file, id, ':') &&
                                          std::getline(file, controllers, ':') &&
                                          std::getline(file, path);) {
    if (("," + controllers + ",").find("," + controller + ",") != std::string::npos) {
      return path;
    }
  }
  return {};
}

// Returns the folders of this process's group and of every group above it. `controller` is such as
// "memory" for version 1 of control groups, and empty for version 2.
std::vector<fs::path> controlGroups(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders = {root / "sys/fs/cgroup" / controller};
  for (const fs::path& level : ownGroup(root, controller).relative_path()) {
    folders.push_back(folders.back() / level);
  }
  return folders;
}

struct GroupVersion {
  const char* controller;
  const char* limitFile;
  const char* usageFile;
  const char* statPrefix;
};

constexpr GroupVersion groupVersions[] = {
    {"", "memory.max", "memory.current", ""},
    {"memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"},
};

// Returns the number after `name`, in the first line that starts with it.
std::optional<size_t> readCount(const fs::path& file, const std::string& name = "") {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (line.rfind(name, 0) == 0) {
      size_t count = 0;
      return std::istringstream(line.substr(name.size())) >> count ? std::optional(count)
                                                                   : std::nullopt;
    }
  }
  return std::nullopt;
}

size_t roomInGroup(const fs::path& folder, const GroupVersion& version) {
  const std::optional<size_t> limit = readCount(folder / version.limitFile);
  if (!limit) {
    return SIZE_MAX;
  }
  // The group's usage includes cached files, but Linux drops those when needed, so they are room.
  size_t room = *limit;
  for (const std::string cache : {"active_file ", "inactive_file "}) {
    room += readCount(folder / "memory.stat", version.statPrefix + cache).value_or(0);
  }
  return room - std::min(room, readCount(folder / version.usageFile).value_or(0));
}

}  // namespace

std::optional<double> cpuQuota(const fs::path& root) {
  std::optional<double> tightest;
  const auto consider = [&](double quota, double period) {
    if (quota > 0 && period > 0) {
      tightest = std::min(tightest.value_or(quota / period), quota / period);
    }
  };
  // A group without a quota says "max" in version 2, and -1 in version 1.
  for (const fs::path& group : controlGroups(root, "")) {
    double quota = 0;
    double period = 0;
    std::ifstream(group / "cpu.max") >> quota >> period;
    consider(quota, period);
  }
  for (const fs::path& group : controlGroups(root, "cpu")) {
    consider(numberIn(group / "cpu.cfs_quota_us").value_or(0),
             numberIn(group / "cpu.cfs_period_us").value_or(0));
  }
  return tightest;
}

size_t availableHostBytes(const fs::path& root) {
  const std::optional<size_t> kibibytes = readCount(root / "proc/meminfo", "MemAvailable:");
  size_t room = kibibytes ? *kibibytes * 1024 : SIZE_MAX;
  for (const GroupVersion& version : groupVersions) {
    for (const fs::path& group : controlGroups(root, version.controller)) {
      room = std::min(room, roomInGroup(group, version));
    }
  }
  return room;
}

}  // namespace perf
