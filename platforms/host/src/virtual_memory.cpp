// Virtual memory management. Physical memory is a file in memory, which is mapped into a range of
// addresses. Touching an address without access is a segmentation fault.
#include <sys/mman.h>
#include <unistd.h>

#include "allocations.h"
#include "call.h"
#include "devices.h"
#include "queue.h"

struct hiphost::PhysicalMemory {
  int file;
  size_t bytes;
};

using namespace hiphost;

namespace {

constexpr size_t granuleBytes = 64 << 10;
constexpr int unmappedFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

Handles<PhysicalMemory> physicalMemories("physical memory");
std::map<char*, size_t> mappedBytes;

void requireGranules(size_t bytes) { require(bytes > 0 && bytes % granuleBytes == 0); }

// Rejects a range that does not consist of whole mappings.
void requireMapped(void* data, size_t bytes) {
  requireGranules(bytes);
  for (size_t offset = 0; offset != bytes;) {
    const auto found = mappedBytes.find(static_cast<char*>(data) + offset);
    require(found != mappedBytes.end());
    offset += found->second;
  }
}

bool holdsMapping(char* start, size_t bytes) {
  const auto after = mappedBytes.lower_bound(start + bytes);
  return after != mappedBytes.begin() && std::prev(after)->first + std::prev(after)->second > start;
}

}  // namespace

hipError_t hipMemGetAllocationGranularity(size_t* bytes, const hipMemAllocationProp* properties,
                                          hipMemAllocationGranularity_flags /*option*/) {
  return call(__func__, [&] {
    require(properties != nullptr);
    answer(bytes) = granuleBytes;
  });
}

hipError_t hipMemAddressReserve(void** data, size_t bytes, size_t alignment, void* /*hint*/,
                                unsigned long long flags) {
  return call(__func__, [&] {
    requireGranules(bytes);
    require(data != nullptr && flags == 0);
    requireImplemented(alignment <= static_cast<size_t>(getpagesize()), "with this alignment");
    void* start = mmap(nullptr, bytes, PROT_NONE, unmappedFlags, -1, 0);
    require(start != MAP_FAILED, hipErrorOutOfMemory);
    *data = adopt(start, bytes, Space::reserved);
  });
}

hipError_t hipMemAddressFree(void* data, size_t bytes) {
  return call(__func__, [&] {
    require(!holdsMapping(static_cast<char*>(data), bytes));
    require(disown(data, Space::reserved) == bytes);
    munmap(data, bytes);
  });
}

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t* handle, size_t bytes,
                        const hipMemAllocationProp* properties, unsigned long long flags) {
  return call(__func__, [&] {
    requireGranules(bytes);
    require(handle != nullptr && properties != nullptr && flags == 0);
    requireDevice(properties->location.id);
    require(bytes <= deviceMemoryBytes(), hipErrorOutOfMemory);
    *handle = physicalMemories.add({newMemoryFile(bytes), bytes});
  });
}

// A mapping keeps the file's memory alive after this, as it does on a GPU.
hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) {
  return call(__func__, [&] {
    if (damageOfThisCall().leak) {
      loseDeviceBytes(physicalMemories.find(handle)->bytes);
    }
    close(physicalMemories.find(handle)->file);
    physicalMemories.remove(handle);
  });
}

hipError_t hipMemMap(void* data, size_t bytes, size_t offset,
                     hipMemGenericAllocationHandle_t handle, unsigned long long flags) {
  return call(__func__, [&] {
    const PhysicalMemory& memory = *physicalMemories.find(handle);
    const Allocation* range = findAllocation(data);
    require(range != nullptr && range->space == Space::reserved && range->holds(data, bytes));
    require(offset == 0 && flags == 0 && bytes == memory.bytes);
    require(!holdsMapping(static_cast<char*>(data), bytes));
    require(mmap(data, bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, memory.file, 0) != MAP_FAILED);
    mappedBytes[static_cast<char*>(data)] = bytes;
  });
}

hipError_t hipMemUnmap(void* data, size_t bytes) {
  return call(__func__, [&] {
    requireMapped(data, bytes);
    finishAllDevices();
    require(mmap(data, bytes, PROT_NONE, unmappedFlags | MAP_FIXED, -1, 0) != MAP_FAILED);
    char* start = static_cast<char*>(data);
    mappedBytes.erase(mappedBytes.find(start), mappedBytes.lower_bound(start + bytes));
  });
}

hipError_t hipMemSetAccess(void* data, size_t bytes, const hipMemAccessDesc* list, size_t count) {
  return call(__func__, [&] {
    requireMapped(data, bytes);
    require(list != nullptr && count > 0);
    requireImplemented(list->flags == hipMemAccessFlagsProtReadWrite, "for less than full access");
    require(mprotect(data, bytes, PROT_READ | PROT_WRITE) == 0);
  });
}
