// Facts about this process and its host.
#pragma once

#include <map>
#include <string>

namespace perf {

std::string hostName();
std::string currentDate();  // ISO 8601, UTC

// As an MPI or Slurm launcher numbered this process; 0 without one.
int launcherRank();

// The real path of the loaded library whose file name starts so, or an empty string.
std::string loadedLibrary(const std::string& namePrefix);

// The variables that can change how the runtime behaves.
std::map<std::string, std::string> runtimeEnvironment();

// Whether a variable makes launches block, or shows that a profiler is attached.
bool launchesBlockOrAreProfiled();

}  // namespace perf
