// Works out the most that a GPU's memory can deliver, from what the runtime reports.
#pragma once

#include <string_view>

#include "perf/detail/hardware.h"

namespace perf {

// Not every runtime calls an MI300A integrated, and some give every AMD GPU the same name.
bool isMi300a(std::string_view name, std::string_view architecture, double computeUnits);

// Returns bytes per second, or 0 if the limit is not known. A partition of a card gets its equal
// share. Of `hardware`, it reads the name, the architecture and the compute units.
double memoryLimit(const Hardware& hardware, int clockKilohertz, int busBits,
                   bool isIntegrated = false);

}  // namespace perf
