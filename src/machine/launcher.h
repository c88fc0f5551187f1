// What a parallel launcher, such as mpirun or srun, tells this process.
#pragma once

namespace perf {

// Returns the rank that the innermost launcher gave this process, or 0 if there is no launcher.
int launcherRank();

}  // namespace perf
