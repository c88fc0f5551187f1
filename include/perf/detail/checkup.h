// Runs the cases of hipPerfDoctor, reads the machine's set-up, and judges both.
#pragma once

#include <functional>

#include "perf/suite.h"

namespace perf {

// `readLink` notes the speed and width of the GPU's link. A case calls it while it loads the link.
using DeclareChecks = std::function<void(Suite&, const std::function<void()>& readLink)>;

// Like runSuite, but it prints one screen of checks in place of the cases' lines. It returns 1 if
// something is bad, and 77 if the GPU cannot be judged.
int runCheckup(const DeclareChecks& declare);

// Starts this program once for each GPU in turn, with the options that it has read. Each gets
// a result file of its own, such as out-gpu0.json for out.json. Returns the worst exit code.
int runOnEachGpu();

}  // namespace perf
