// The memory that the runtime knows. Any other address is pageable host memory.
#pragma once

#include <cstddef>

#include "hip/hip_runtime.h"

struct hipArray {
  char* data;
  size_t widthBytes;
  size_t height;
};

namespace hiphost {

enum class Space { device, symbol, managed, pinned, registered };

struct Allocation {
  char* data;
  size_t bytes;
  Space space;
  int device;

  bool onDevice() const { return space == Space::device || space == Space::symbol; }
  bool onHost() const { return space == Space::pinned || space == Space::registered; }
  bool holds(const void* start, size_t count) const {
    return count <= bytes - static_cast<size_t>(static_cast<const char*>(start) - data);
  }
};

void* allocate(size_t bytes, Space space);
// Frees the memory at once, without waiting for queued work.
void release(void* data, Space space);

// Returns the allocation that holds the address, or null if there is none.
const Allocation* findAllocation(const void* address);
const hipArray& findArray(hipArray_t array);
char* symbolAddress(const void* symbol, size_t offset);

}  // namespace hiphost
