#include "hip/device_code.h"

#include <fmt/ranges.h>

#include <iterator>
#include <map>
#include <sstream>

#include "core/architectures.h"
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
  // a generic target.
  if (!platform::launchWithoutCodeCrashes || isNamedByBuild(firstUnnamedDeviceUpTo(id))) {
    return true;
  }
  const DeviceScope scope(id);
  const bool loaded = loadHarnessKernels() == hipSuccess;
  static_cast<void>(hipGetLastError());
  return loaded;
}

}  // namespace

std::vector<std::string> builtArchitectures() {
  std::istringstream words(HIPPERF_GPUS);
  return {std::istream_iterator<std::string>(words), {}};
}

std::string wrongGpuText(int id) {
  const Device& lacking = device(
      platform::launchWithoutCodeCrashes && isNamedByBuild(id) ? firstUnnamedDeviceUpTo(id) : id);
  const std::vector<std::string> built = builtArchitectures();
  const std::string text = fmt::format(
      "this program has no code for GPU {}, {} ({}). It was built for {}. Configure the build with "
      "{} and build again",
      lacking.id, lacking.name, lacking.architecture,
      built.empty() ? "the compiler's default" : fmt::format("{}", fmt::join(built, ", ")),
      platform::optionToBuildFor(lacking.architecture));
  return lacking.id == id ? text
                          : text + fmt::format(
                                       ", or hide that GPU with HIP_VISIBLE_DEVICES={}: "
                                       "the runtime loads no code for the GPUs after it",
                                       id);
}

std::optional<std::string> whyNoKernelRunsOn(int id) {
  static std::map<int, bool> answers;
  if (answers.count(id) == 0) {
    answers[id] = runsKernels(id);
  }
  return answers[id] ? std::nullopt : std::optional(wrongGpuText(id));
}

}  // namespace perf
