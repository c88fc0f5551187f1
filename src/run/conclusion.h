// Lets a suite draw a conclusion from its whole run.
#pragma once

#include "output/run_log.h"
#include "perf/suite.h"

namespace perf {

using Conclude = std::function<void(RunLog&)>;

// Like runOriginalSuite, and calls `conclude` after the last case, unless the run is a self-test.
int runSuiteAndConclude(Banner banner, const std::function<void(Suite&)>& declare,
                        const Conclude& conclude);

}  // namespace perf
