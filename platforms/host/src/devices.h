// The devices that the host platform offers.
#pragma once

#include <cstddef>

#include "hip/hip_runtime.h"

namespace hiphost {

constexpr int computeUnits = 2;
constexpr int maxThreadsPerBlock = 1024;
constexpr int maxArraySide = 1 << 16;
constexpr size_t sharedBytesPerBlock = 64 << 10;

int currentDevice();
void requireDevice(int device);
// Rejects the call if the current device can run no kernel.
void requireCode();
size_t deviceMemoryBytes();
// Rejects the call if there is no such device.
hipDeviceProp_t propertiesOf(int device);

}  // namespace hiphost
