#include "perf/allocation.h"

#include <algorithm>

#include "machine/control_groups.h"
#include "machine/device_code.h"
#include "perf/capabilities.h"
#include "perf/detail/progress.h"
#include "perf/detail/text.h"
#include "perf/device.h"
#include "perf/options.h"
#include "resources/block.h"

namespace perf {
namespace {

// A block below this size is cheap to allocate, so it is not kept as a spare, and free memory is
// not checked for it.
constexpr size_t largeBytes = 32_MiB;

size_t managedBytesInUse = 0;

void requireRoom(size_t bytes, size_t roomBytes, const char* where) {
  skipUnless(bytes <= roomBytes, format("needs %zu MiB more of %s, and %zu MiB are free",
                                        divideRoundingUp(bytes, 1_MiB), where, roomBytes / 1_MiB));
}

bool isKeptAsSpare(Memory memory, size_t bytes) {
  return isHostMemory(memory) && bytes >= largeBytes;
}

}  // namespace

void skipUnlessRoomFor(Memory memory, size_t bytes) {
  if (memory == Memory::managed) {
    // Managed memory gets at most half of the free device memory, because oversubscribing a GPU can
    // hang it.
    requireRoom(managedBytesInUse + bytes, freeDeviceBytes() / 2,
                "the half of device memory that managed memory may use");
  }
  if (bytes < largeBytes) {
    return;
  }
  if (!isHostMemory(memory)) {
    requireRoom(bytes, freeDeviceBytes(), "device memory");
  }
  if (isHostMemory(memory) || memory == Memory::managed || !platform::isGpu) {
    const auto room = [] { return availableHostBytes() / 10 * 9; };
    if (bytes > room()) {
      releaseSpareBlocks();
      requireRoom(bytes, room(), "host memory");
    }
  }
}

const char* nameOf(Memory memory) {
  constexpr const char* names[] = {"pageable", "registered",   "pinned",
                                   "coherent", "non-coherent", "managed",
                                   "device",   "fine-grained", "uncached"};
  return names[static_cast<size_t>(memory)];
}

Place::Place(Memory memory) : Place(memory, options().device) {}

Allocation::Allocation(Place place, size_t bytes)
    : place_(place), bytes_(std::max<size_t>(bytes, 1)) {
  if (isKeptAsSpare(place.memory, bytes_)) {
    if (const std::optional<Block> spare = takeSpareBlock(place, bytes_)) {
      bytes_ = spare->bytes;
      data_ = spare->data;
      return;
    }
  }
  if (const std::optional<std::string> reason = whyNoKernelRunsOn(place.device)) {
    throw Skip(*reason);
  }
  const DeviceScope scope(place.device);
  skipUnless(place.memory != Memory::managed || device(place.device).properties.managedMemory != 0,
             "needs managed memory");
  skipUnlessRoomFor(place.memory, bytes_);
  data_ = allocateNearDevice(place, bytes_);
  managedBytesInUse += place.memory == Memory::managed ? bytes_ : 0;
  reportProgress();
}

Allocation::~Allocation() {
  if (isHostMemory(place_.memory)) {
    // Wait for the device, because a case that failed may have left work that uses the block.
    HIPCHECK_LATER(hipDeviceSynchronize());
  }
  managedBytesInUse -= place_.memory == Memory::managed ? bytes_ : 0;
  if (isKeptAsSpare(place_.memory, bytes_)) {
    keepSpareBlock({place_, bytes_, data_});
  } else {
    releaseBlock({place_, bytes_, data_});
  }
}

}  // namespace perf
