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

// `reserved` is a range of virtual addresses, and `imported` is another process's device memory.
enum class Space { device, symbol, reserved, imported, managed, pinned, registered };

struct Allocation {
  char* data;
  size_t bytes;
  Space space;
  int device;

  bool onDevice() const { return space < Space::managed; }
  bool onHost() const { return space == Space::pinned || space == Space::registered; }
  bool holds(const void* start, size_t count) const {
    return count <= bytes - static_cast<size_t>(static_cast<const char*>(start) - data);
  }
};

void* allocate(size_t bytes, Space space);
// Frees the memory at once, without waiting for queued work.
void release(void* data, Space space);

// These make known, and forget, memory that the runtime does not free. They return `data` and the
// memory's size.
void* adopt(void* data, size_t bytes, Space space);
size_t disown(void* data, Space space);

// Returns the descriptor of a new file of this size, which lives in memory.
int newMemoryFile(size_t bytes);

// Returns the allocation that holds the address, or null if there is none.
const Allocation* findAllocation(const void* address);
const hipArray& findArray(hipArray_t array);
char* symbolAddress(const void* symbol, size_t offset);

// Takes this much from the current device's free memory for good.
void loseDeviceBytes(size_t bytes);

}  // namespace hiphost
