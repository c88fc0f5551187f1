// The devices of this machine.
#pragma once

#include <hip/hip_runtime.h>

#include "perf/detail/hardware.h"

namespace perf {

struct Device : Hardware {
  hipDeviceProp_t properties{};
};

// These start the runtime, and fail with a message that says so if there is no usable GPU.
int deviceCount();
const Device& device(int id);
// Returns the device that --gpu chose. That device is current when a case starts.
const Device& device();

// Makes the device current. Skips if its compute mode has given it to another process.
void selectOrSkip(int id);

bool canAccessPeer(int from, int to);
size_t freeDeviceBytes();

}  // namespace perf
