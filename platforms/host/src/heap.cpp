// The heap from which kernels allocate.
#include <unordered_map>

#include "call.h"

using namespace hiphost;

namespace {

size_t limitBytes = 8 << 20;
size_t usedBytes = 0;
bool everUsed = false;

struct HeapBlocks : std::unordered_map<void*, size_t> {
  ~HeapBlocks() {
    auditUnreleased("heap block", size());
    for (const auto& [data, bytes] : *this) {
      std::free(data);
    }
  }
} blocks;

}  // namespace

void* hiphost::heapAllocate(size_t bytes) {
  everUsed = true;
  void* data = bytes <= limitBytes - usedBytes ? std::malloc(bytes) : nullptr;
  if (data != nullptr) {
    usedBytes += blocks[data] = bytes;
  }
  return data;
}

void hiphost::heapFree(void* data) {
  if (data != nullptr) {
    usedBytes -= blocks.at(data);
    blocks.erase(data);
    std::free(data);
  }
}

hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value) {
  return call(__func__, [&] {
    requireImplemented(limit == hipLimitMallocHeapSize, "except for the heap's size");
    require(!everUsed);
    limitBytes = value;
  });
}

hipError_t hipDeviceGetLimit(size_t* value, hipLimit_t limit) {
  return call(__func__, [&] {
    requireImplemented(limit == hipLimitMallocHeapSize, "except for the heap's size");
    answer(value) = limitBytes;
  });
}
