#include "resources/block.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "perf/capabilities.h"
#include "perf/detail/numa.h"
#include "perf/detail/text.h"
#include "perf/device.h"
#include "perf/units.h"

namespace perf {
namespace {

constexpr size_t pageBytes = 4_KiB;

std::vector<Block> spareBlocks;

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

}  // namespace

void checkAllocation(hipError_t error, const char* call, Memory memory) {
  if (error == hipErrorOutOfMemory) {
    throw Skip(format("%s is out of %s memory", call, nameOf(memory)));
  }
  if (error == hipErrorNotSupported) {
    throw Skip(format("needs %s memory, which this platform does not have", nameOf(memory)));
  }
  checkHip(error, call, __FILE__, __LINE__);
}

// The thread is already bound to the NUMA node of the device that --gpu chose. Host memory for a
// GPU on another node is placed on that other node instead.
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

void releaseBlock(const Block& block) {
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

void keepSpareBlock(const Block& block) { spareBlocks.push_back(block); }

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
    std::for_each(ofKind, spareBlocks.end(), releaseBlock);
    spareBlocks.erase(ofKind, spareBlocks.end());
    return std::nullopt;
  }
  const Block block = *found;
  spareBlocks.erase(found);
  return block;
}

void releaseSpareBlocks() {
  std::for_each(spareBlocks.begin(), spareBlocks.end(), releaseBlock);
  spareBlocks.clear();
}

}  // namespace perf
