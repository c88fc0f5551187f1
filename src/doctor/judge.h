// Carries out --judge and --show-limits, which need no GPU.
#pragma once

#include "perf/options.h"

namespace perf::doctor {

// Prints the checks of the stored file, saves it if --json is given, and returns the doctor's exit
// code. With --show-limits, it only prints the bounds. Throws UsageError.
int judgeOrShowLimits(const Options& options);

}  // namespace perf::doctor
