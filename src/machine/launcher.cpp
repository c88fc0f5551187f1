#include "machine/launcher.h"

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <string>

namespace perf {
namespace {

// tools/hipperf/run/launcher.py reads the same table, and explains it.
constexpr const char* launcherTable =
#include "data/launchers.json.inc"
    ;

constexpr size_t maxRankDigits = 9;

// Returns the value of the variable that the launcher has under `key`, or an empty string.
std::string launcherVariable(const nlohmann::json& launcher, const char* key) {
  const char* value = std::getenv(launcher.at(key).get<std::string>().c_str());
  return value != nullptr ? value : "";
}

}  // namespace

int launcherRank() {
  for (const nlohmann::json& launcher : nlohmann::json::parse(launcherTable)) {
    if (launcher.contains("only_with") && launcherVariable(launcher, "only_with").empty()) {
      continue;
    }
    const std::string rank = launcherVariable(launcher, "rank");
    if (!rank.empty() && rank.size() <= maxRankDigits &&
        rank.find_first_not_of("0123456789") == std::string::npos) {
      return std::stoi(rank);
    }
  }
  return 0;
}

}  // namespace perf
