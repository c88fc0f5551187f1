// The pretended devices.
#pragma once

#include <cstddef>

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

}  // namespace hiphost
