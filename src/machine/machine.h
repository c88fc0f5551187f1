// Facts about this process and its host.
#pragma once

#include <map>
#include <optional>
#include <string>

namespace perf {

struct Machine {
  std::string cpu;
  std::string kernel;
  size_t usableCpus = 0;
  std::optional<double> cpuQuota;  // in CPUs
  std::optional<int> ranks;        // those that a launcher has started here
};

// `root` is the folder that holds /proc and /sys.
Machine describeMachine(const std::string& root);

std::string hostName();
std::string currentDate();  // in ISO 8601 form, in UTC

// Returns the number of threads in this process.
size_t threadCount();

// Returns the environment variables that can change how the runtime behaves. A value that is not
// known to be harmless reads "(hidden)".
std::map<std::string, std::string> runtimeEnvironment();

// Returns whether an environment variable makes launches block, or shows an attached profiler.
bool launchesBlockOrAreProfiled();

}  // namespace perf
