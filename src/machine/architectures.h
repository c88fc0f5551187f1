// Decides whether device code that was built for some GPU architectures can run on a device.
#pragma once

#include <string>
#include <vector>

namespace perf {

// Returns whether one of `targets` names the chip of `device`, with no feature that the device
// lacks. "gfx942" and "gfx942:xnack-" both name "gfx942:sramecc+:xnack-"; "gfx942:xnack+" does not.
bool namesArchitecture(const std::vector<std::string>& targets, const std::string& device);

}  // namespace perf
