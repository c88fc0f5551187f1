#include "machine/host_memory.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

#include "machine/control_groups.h"

namespace perf {
namespace {

namespace fs = std::filesystem;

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

size_t availableHostBytes(const std::string& root) {
  const fs::path top = root;
  const std::optional<size_t> kibibytes = readCount(top / "proc/meminfo", "MemAvailable:");
  size_t room = kibibytes ? *kibibytes * 1024 : SIZE_MAX;
  for (const GroupVersion& version : groupVersions) {
    for (const fs::path& group : controlGroups(top, version.controller)) {
      room = std::min(room, roomInGroup(group, version));
    }
  }
  return room;
}

}  // namespace perf
