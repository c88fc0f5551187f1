#include "machine/control_groups.h"

#include <algorithm>
#include <fstream>

#include "machine/sysfs.h"

namespace perf {
namespace {

// A line of /proc/self/cgroup reads "0::/path" in version 2, and "4:cpu,cpuacct:/path" in
// version 1.
std::filesystem::path ownGroup(const std::filesystem::path& root, const std::string& controller) {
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

}  // namespace

std::vector<std::filesystem::path> controlGroups(const std::filesystem::path& root,
                                                 const std::string& controller) {
  std::vector<std::filesystem::path> folders = {root / "sys/fs/cgroup" / controller};
  for (const std::filesystem::path& level : ownGroup(root, controller).relative_path()) {
    folders.push_back(folders.back() / level);
  }
  return folders;
}

std::optional<double> cpuQuota(const std::filesystem::path& root) {
  std::optional<double> tightest;
  const auto consider = [&](double quota, double period) {
    if (quota > 0 && period > 0) {
      tightest = std::min(tightest.value_or(quota / period), quota / period);
    }
  };
  // A group without a quota says "max" in version 2, and -1 in version 1.
  for (const std::filesystem::path& group : controlGroups(root, "")) {
    double quota = 0;
    double period = 0;
    std::ifstream(group / "cpu.max") >> quota >> period;
    consider(quota, period);
  }
  for (const std::filesystem::path& group : controlGroups(root, "cpu")) {
    consider(numberIn(group / "cpu.cfs_quota_us").value_or(0),
             numberIn(group / "cpu.cfs_period_us").value_or(0));
  }
  return tightest;
}

}  // namespace perf
