#include "perf/allocation.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "core/host_memory.h"
#include "core/supervisor.h"
#include "hip/spare_blocks.h"
#include "perf/capabilities.h"
#include "perf/device.h"
#include "perf/numa.h"
#include "perf/options.h"
#include "perf/text.h"

namespace perf {
namespace {

constexpr size_t pageBytes = 4_KiB;
// Smaller blocks are cheap to allocate, and too small to be worth a look at free memory.
constexpr size_t largeBytes = 32_MiB;

struct Block {
  Place place;
  size_t bytes;
  void* data;
};

std::vector<Block> spareBlocks;
size_t managedBytesInUse = 0;

void release(const Block& block) {
  const Memory memory = block.place.memory;
  if (memory == Memory::registered) {
    HIPCHECK_LATER(hipHostUnregister(block.data));
  }
  if (memory == Memory::pageable || memory == Memory::registered) {
    std::free(block.data);
  } else if (isHostMemory(memory)) {
    HIPCHECK_LATER(hipHostFree(block.data));
  } else {
    HIPCHECK_LATER(hipFree(block.data));
  }
}

// The smallest spare block that will do. If there is none, the smaller ones have had their day.
std::optional<Block> takeSpareBlock(const Place& place, size_t bytes) {
  std::sort(spareBlocks.begin(), spareBlocks.end(),
            [](const Block& a, const Block& b) { return a.bytes < b.bytes; });
  const auto ofKind =
      std::stable_partition(spareBlocks.begin(), spareBlocks.end(), [&](const Block& block) {
        return block.place.memory != place.memory || block.place.device != place.device;
      });
  const auto found = std::find_if(ofKind, spareBlocks.end(),
                                  [&](const Block& block) { return block.bytes >= bytes; });
  if (found == spareBlocks.end()) {
    std::for_each(ofKind, spareBlocks.end(), release);
    spareBlocks.erase(ofKind, spareBlocks.end());
    return std::nullopt;
  }
  const Block block = *found;
  spareBlocks.erase(found);
  return block;
}

void requireRoom(size_t bytes, size_t roomBytes, const char* where) {
  skipUnless(bytes <= roomBytes, format("needs %zu MiB more of %s, and %zu MiB are free",
                                        divideRoundingUp(bytes, 1_MiB), where, roomBytes / 1_MiB));
}

void* allocatePageable(size_t bytes, bool registered) {
  std::unique_ptr<void, void (*)(void*)> data(
      std::aligned_alloc(pageBytes, roundUp(bytes, pageBytes)), std::free);
  skipUnless(data != nullptr, "malloc is out of memory");
  if (registered) {
    checkAllocation(hipHostRegister(data.get(), bytes, hipHostRegisterDefault), "hipHostRegister",
                    Memory::registered);
  }
  return data.release();
}

void* allocate(Memory memory, size_t bytes) {
  void* data = nullptr;
  switch (memory) {
    case Memory::pageable:
    case Memory::registered:
      return allocatePageable(bytes, memory == Memory::registered);
    case Memory::pinned:
      checkAllocation(hipHostMalloc(&data, bytes, hipHostMallocDefault), "hipHostMalloc", memory);
      break;
    case Memory::coherent:
      checkAllocation(hipHostMalloc(&data, bytes, hipHostMallocCoherent), "hipHostMalloc", memory);
      break;
    case Memory::nonCoherent:
      checkAllocation(hipHostMalloc(&data, bytes, hipHostMallocNonCoherent), "hipHostMalloc",
                      memory);
      break;
    case Memory::managed:
      checkAllocation(hipMallocManaged(&data, bytes), "hipMallocManaged", memory);
      break;
    case Memory::device:
      checkAllocation(hipMalloc(&data, bytes), "hipMalloc", memory);
      break;
    case Memory::fineGrained:
      checkAllocation(platform::mallocFineGrained(&data, bytes), "hipExtMallocWithFlags", memory);
      break;
    case Memory::uncached:
      checkAllocation(platform::mallocUncached(&data, bytes), "hipExtMallocWithFlags", memory);
      break;
  }
  // Some ROCm versions report success with a null pointer for a kind that the device lacks.
  skipUnless(data != nullptr, format("the device gave no %s memory", nameOf(memory)));
  return data;
}

// The thread is bound to the node of the --gpu device. Another GPU's host memory goes to its own.
void* allocateNearDevice(const Place& place, size_t bytes) {
  std::optional<NumaPolicy> policy;
  const std::optional<int> node = device(place.device).numaNode;
  if (isHostMemory(place.memory) && node && node != device().numaNode) {
    try {
      policy.emplace(NumaMode::preferred, *node);
    } catch (const Skip& refusal) {
      printNote(format("host memory for GPU %d may be on another node: %s", place.device,
                       refusal.what()));
    }
  }
  return allocate(place.memory, bytes);
}

bool isKeptAsSpare(Memory memory, size_t bytes) {
  return isHostMemory(memory) && bytes >= largeBytes;
}

}  // namespace

void skipUnlessRoomFor(Memory memory, size_t bytes) {
  if (memory == Memory::managed) {
    // Oversubscription can hang a GPU.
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

void checkAllocation(hipError_t error, const char* call, Memory memory) {
  if (error == hipErrorOutOfMemory) {
    throw Skip(format("%s is out of %s memory", call, nameOf(memory)));
  }
  if (error == hipErrorNotSupported) {
    throw Skip(format("needs %s memory, which this platform does not have", nameOf(memory)));
  }
  checkHip(error, call, __FILE__, __LINE__);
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
    // A case that failed may have left work that uses the block.
    HIPCHECK_LATER(hipDeviceSynchronize());
  }
  managedBytesInUse -= place_.memory == Memory::managed ? bytes_ : 0;
  if (isKeptAsSpare(place_.memory, bytes_)) {
    spareBlocks.push_back({place_, bytes_, data_});
  } else {
    release({place_, bytes_, data_});
  }
}

void releaseSpareBlocks() {
  std::for_each(spareBlocks.begin(), spareBlocks.end(), release);
  spareBlocks.clear();
}

}  // namespace perf
