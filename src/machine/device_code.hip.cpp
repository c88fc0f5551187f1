#include "machine/device_code.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <sstream>

#include "perf/capabilities.h"
#include "perf/device.h"
#include "perf/handles.h"

namespace perf {
namespace {

bool isNamedByBuild(int id) {
  return namesArchitecture(builtArchitectures(), device(id).architecture);
}

// Returns the first GPU before `id` that the build does not name, or else `id`. ROCm stops loading
// code at the first GPU for which it has none, so the GPUs after that one get no code either.
int firstUnnamedDeviceUpTo(int id) {
  int first = 0;
  while (first < id && isNamedByBuild(first)) {
    ++first;
  }
  return first;
}

bool runsKernels(int id) {
  // Loading the code now would take that cost out of the cold cases, so the runtime is asked only
  // if the build does not name the GPU. The program may still have code that fits, such as that of
  // a generic target. The list is empty where hipcc itself chose the GPUs of the machine.
  if (!platform::launchWithoutCodeCrashes || builtArchitectures().empty() ||
      isNamedByBuild(firstUnnamedDeviceUpTo(id))) {
    return true;
  }
  const DeviceScope scope(id);
  const bool loaded = loadHarnessKernels() == hipSuccess;
  static_cast<void>(hipGetLastError());
  return loaded;
}

std::set<std::string> chipAndFeatures(const std::string& architecture) {
  std::set<std::string> words;
  std::istringstream stream(architecture);
  for (std::string word; std::getline(stream, word, ':');) {
    words.insert(word);
  }
  return words;
}

}  // namespace

std::vector<std::string> builtArchitectures() {
  std::istringstream words(HIPPERF_GPUS);
  return {std::istream_iterator<std::string>(words), {}};
}

std::string wrongGpuText(int id) {
  const int first = platform::launchWithoutCodeCrashes ? 0 : id;
  std::set<std::string> targets;
  for (int needed = first; needed <= id; ++needed) {
    targets.insert(platform::targetOf(device(needed).architecture));
  }
  const Device& lacking = device(first == id ? id : firstUnnamedDeviceUpTo(id));
  const char* quote = targets.size() > 1 ? "'" : "";
  const char* otherRemedy =
      lacking.id == id ? "" : ", or hide that GPU: the runtime loads no code for the GPUs after it";
  return fmt::format(
      "this program has no code for GPU {}, {} ({}). It was built for {}. Configure the build with "
      "-D{}={}{}{} and build again{}",
      lacking.id, lacking.name, lacking.architecture, fmt::join(builtArchitectures(), ", "),
      platform::targetsOption, quote, fmt::join(targets, ";"), quote, otherRemedy);
}

std::optional<std::string> whyNoKernelRunsOn(int id) {
  static std::map<int, bool> answers;
  if (answers.count(id) == 0) {
    answers[id] = runsKernels(id);
  }
  return answers[id] ? std::nullopt : std::optional(wrongGpuText(id));
}

bool namesArchitecture(const std::vector<std::string>& targets, const std::string& device) {
  const std::set<std::string> offered = chipAndFeatures(device);
  return std::any_of(targets.begin(), targets.end(), [&](const std::string& target) {
    const std::set<std::string> needed = chipAndFeatures(target);
    return std::includes(offered.begin(), offered.end(), needed.begin(), needed.end());
  });
}

}  // namespace perf
