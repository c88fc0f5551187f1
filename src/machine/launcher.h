// What a parallel launcher, such as mpirun or srun, tells this process.
#pragma once

#include <optional>

namespace perf {

// Returns the rank that the innermost launcher gave this process, or 0 if there is no launcher.
int launcherRank();

// Returns the number of that launcher's ranks on this node, if it tells.
std::optional<int> ranksOnThisNode();

}  // namespace perf
