#include "machine/machine.h"

#include <fmt/chrono.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <filesystem>

#include "machine/control_groups.h"
#include "machine/launcher.h"
#include "machine/topology.h"
#include "output/privacy.h"
#include "perf/detail/parallel.h"

namespace perf {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view runtimePrefixes[] = {
    "AMD_",          "CUDA_", "DEBUG_CLR_",      "DEBUG_GPU_", "DEBUG_HIP_", "GPU_", "HIP_",
    "HIPPERF_HOST_", "HSA_",  "LD_LIBRARY_PATH", "LD_PRELOAD", "ROC_",       "ROCR_"};

constexpr const char* blockingOrProfilerVariables[] = {"AMD_OCL_WAIT_COMMAND",
                                                       "AMD_SERIALIZE_COPY",
                                                       "AMD_SERIALIZE_KERNEL",
                                                       "CUDA_INJECTION64_PATH",
                                                       "CUDA_LAUNCH_BLOCKING",
                                                       "HIP_LAUNCH_BLOCKING",
                                                       "HSA_TOOLS_LIB",
                                                       "NV_COMPUTE_PROFILER_PERFWORKS_DIR",
                                                       "NV_SANITIZER_INJECTION_PORT_BASE",
                                                       "ROCP_TOOL_LIB",
                                                       "ROCP_TOOL_LIBRARIES",
                                                       "ROC_CPU_WAIT_FOR_SIGNAL"};

bool startsWith(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

}  // namespace

Machine describeMachine(const std::string& root) {
  utsname system{};
  uname(&system);
  return {cpuModel(), system.release, usableCpus(), cpuQuota(root), ranksOnThisNode()};
}

std::string hostName() {
  char name[HOST_NAME_MAX + 1] = {};
  gethostname(name, HOST_NAME_MAX);
  return name;
}

std::string currentDate() {
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}+00:00", fmt::gmtime(std::time(nullptr)));
}

size_t threadCount() {
  std::error_code withoutProc;
  return std::distance(fs::directory_iterator("/proc/self/task", withoutProc), {});
}

std::map<std::string, std::string> runtimeEnvironment() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string name(text.substr(0, text.find('=')));
    const auto startsName = [&](std::string_view prefix) { return startsWith(name, prefix); };
    if (std::any_of(std::begin(runtimePrefixes), std::end(runtimePrefixes), startsName)) {
      const std::string value(text.substr(std::min(name.size() + 1, text.size())));
      variables[name] = shownValue(name, value);
    }
  }
  return variables;
}

bool launchesBlockOrAreProfiled() {
  return std::any_of(std::begin(blockingOrProfilerVariables), std::end(blockingOrProfilerVariables),
                     [](const char* variable) {
                       const char* value = std::getenv(variable);
                       return value != nullptr && *value != '\0' && std::string_view(value) != "0";
                     });
}

}  // namespace perf
