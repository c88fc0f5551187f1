#include "perf/detail/gpu_share.h"

#include <algorithm>

#include "machine/control_groups.h"
#include "machine/memory_limit.h"
#include "measure/disturbances.h"
#include "measure/partner.h"
#include "perf/capabilities.h"
#include "perf/device.h"
#include "perf/units.h"

namespace perf {

MemoryShare memoryShare() {
  const size_t totalBytes = device().memoryBytes;
  const size_t freeBytes = std::min(freeDeviceBytes(), totalBytes);
  const bool isIntegrated = device().properties.integrated != 0 ||
                            isMi300a(device().name, device().architecture, device().computeUnits);
  // A container or a display can hide a process, but not its memory. Our own context takes 520 MiB
  // of an H100. On an integrated GPU, the host's memory counts as used too.
  const bool othersHoldMemory =
      !isIntegrated && totalBytes - freeBytes > std::max<size_t>(1_GiB, totalBytes / 50);
  const bool isPartial =
      othersHoldMemory || DisturbanceWatch::current().seesOthers() || Partner::current() != nullptr;
  // The runtime needs some room to load kernels.
  size_t bytes = freeBytes - std::min(freeBytes, std::max<size_t>(256_MiB, totalBytes / 200));
  if (isIntegrated) {
    // All the GPUs may be tested at once, and the host keeps half.
    bytes = std::min(bytes, availableHostBytes(platform::systemRoot()) / deviceCount()) / 2;
  }
  return {isPartial ? std::min<size_t>(bytes / 4, 2_GiB) : bytes, isPartial};
}

}  // namespace perf
