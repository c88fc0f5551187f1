#include "machine/architectures.h"

#include <algorithm>
#include <set>
#include <sstream>

namespace perf {
namespace {

std::set<std::string> chipAndFeatures(const std::string& architecture) {
  std::set<std::string> words;
  std::istringstream stream(architecture);
  for (std::string word; std::getline(stream, word, ':');) {
    words.insert(word);
  }
  return words;
}

}  // namespace

bool namesArchitecture(const std::vector<std::string>& targets, const std::string& device) {
  const std::set<std::string> offered = chipAndFeatures(device);
  return std::any_of(targets.begin(), targets.end(), [&](const std::string& target) {
    const std::set<std::string> needed = chipAndFeatures(target);
    return std::includes(offered.begin(), offered.end(), needed.begin(), needed.end());
  });
}

}  // namespace perf
