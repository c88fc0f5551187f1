// Finds out whether this program holds kernels that a GPU can run.
#pragma once

#include <hip/hip_runtime.h>

#include <optional>
#include <string>
#include <vector>

namespace perf {

// Returns the GPU architectures that the harness's kernels were compiled for.
std::vector<std::string> builtArchitectures();

// Returns whether one of `targets` names the chip of `device`, with no feature that the device
// lacks. "gfx942" and "gfx942:xnack-" both name "gfx942:sramecc+:xnack-"; "gfx942:xnack+" does not.
bool namesArchitecture(const std::vector<std::string>& targets, const std::string& device);

// Returns the message for a GPU without code. It names the device, the architectures that the
// program was built for, and the remedy.
std::string wrongGpuText(int id);

// Returns wrongGpuText(id) if the device can run none of the program's kernels. Call it before the
// first launch on a device, because ROCm 7 crashes in a launch for which it has no code.
std::optional<std::string> whyNoKernelRunsOn(int id);

// Makes the runtime load the harness's kernels on the current device, without a launch.
hipError_t loadHarnessKernels();

}  // namespace perf
