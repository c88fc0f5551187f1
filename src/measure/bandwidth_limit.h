// Compares a measured bandwidth with the limit of the hardware.
#pragma once

#include "perf/detail/hardware.h"
#include "perf/result.h"

namespace perf {

// Adds the limit, where one is known, and the flags `cached`, `partly-cached` and `over-limit`.
void compareWithLimit(Result& result, const Hardware& hardware);

}  // namespace perf
