#include "core/host_memory.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

namespace perf {
namespace {

namespace fs = std::filesystem;

struct GroupVersion {
  const char* entry;  // the text before the group's path in /proc/self/cgroup
  const char* mount;
  const char* limitFile;
  const char* usageFile;
  const char* statPrefix;
};

constexpr GroupVersion groupVersions[] = {
    {"\n0::", "sys/fs/cgroup", "memory.max", "memory.current", ""},
    {":memory:", "sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_"},
};

// Returns what follows `key` in the first line that holds it. A key that starts with a newline
// matches only at the start of a line.
std::optional<std::string> readField(const fs::path& file, const std::string& key) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (const size_t start = line.insert(0, "\n").find(key); start != std::string::npos) {
      return line.substr(start + key.size());
    }
  }
  return std::nullopt;
}

std::optional<size_t> readCount(const fs::path& file, const std::string& name = "") {
  size_t count = 0;
  std::istringstream field(readField(file, "\n" + name).value_or(""));
  return field >> count ? std::optional(count) : std::nullopt;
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

size_t availableHostBytes(const std::string& root) {
  const fs::path top = root;
  const std::optional<size_t> kibibytes = readCount(top / "proc/meminfo", "MemAvailable:");
  size_t room = kibibytes ? *kibibytes * 1024 : SIZE_MAX;
  for (const GroupVersion& version : groupVersions) {
    fs::path folder = top / version.mount;
    room = std::min(room, roomInGroup(folder, version));
    const fs::path group = readField(top / "proc/self/cgroup", version.entry).value_or("");
    for (const fs::path& level : group.relative_path()) {
      room = std::min(room, roomInGroup(folder /= level, version));
    }
  }
  return room;
}

}  // namespace perf
