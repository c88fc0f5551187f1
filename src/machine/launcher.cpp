#include "machine/launcher.h"

#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

namespace perf {
namespace {

// tools/hipperf/run/launcher.py reads the same table, and explains it.
constexpr const char* launcherTable =
#include "data/launchers.json.inc"
    ;

constexpr size_t maxRankDigits = 9;

// Returns the value of the variable that the launcher has under `key`, or an empty string.
std::string launcherVariable(const nlohmann::json& launcher, const char* key) {
  const char* value = std::getenv(launcher.value(key, "").c_str());
  return value != nullptr ? value : "";
}

std::optional<int> launcherNumber(const nlohmann::json& launcher, const char* key) {
  const std::string text = launcherVariable(launcher, key);
  const bool isNumber = !text.empty() && text.size() <= maxRankDigits &&
                        text.find_first_not_of("0123456789") == std::string::npos;
  return isNumber ? std::optional(std::stoi(text)) : std::nullopt;
}

// Returns the launchers that have given this process a rank, the innermost first.
std::vector<nlohmann::json> launchersAround() {
  std::vector<nlohmann::json> launchers;
  for (const nlohmann::json& launcher : nlohmann::json::parse(launcherTable)) {
    if (launcherNumber(launcher, "rank") &&
        !(launcher.contains("only_with") && launcherVariable(launcher, "only_with").empty())) {
      launchers.push_back(launcher);
    }
  }
  return launchers;
}

// Slurm gives a list for all nodes. "2(x3),1" means two ranks on each of three, and one on the
// next.
std::optional<int> localSizeOf(const nlohmann::json& launcher) {
  int node = launcherNumber(launcher, "node").value_or(0);
  std::istringstream list(launcherVariable(launcher, "local_size"));
  for (std::string entry; std::getline(list, entry, ',');) {
    int ranks = 0;
    int nodes = 1;
    if (std::sscanf(entry.c_str(), "%9d(x%9d)", &ranks, &nodes) < 1 || ranks < 1 || nodes < 1) {
      break;
    }
    if (node < nodes) {
      return ranks;
    }
    node -= nodes;
  }
  return std::nullopt;
}

}  // namespace

int launcherRank() {
  const std::vector<nlohmann::json> launchers = launchersAround();
  return launchers.empty() ? 0 : launcherNumber(launchers.front(), "rank").value_or(0);
}

// One launcher may set the variables of several rows. Another rank or size shows an outer job.
std::optional<int> ranksOnThisNode() {
  const std::vector<nlohmann::json> launchers = launchersAround();
  for (const nlohmann::json& launcher : launchers) {
    const auto agrees = [&](const char* key) {
      const std::optional<int> inner = launcherNumber(launchers.front(), key);
      const std::optional<int> own = launcherNumber(launcher, key);
      return !inner || !own || inner == own;
    };
    if (const auto ranks = localSizeOf(launcher); ranks && agrees("rank") && agrees("world_size")) {
      return ranks;
    }
  }
  return std::nullopt;
}

}  // namespace perf
