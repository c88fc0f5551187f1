// Allocation owns a block of memory of any kind: host, managed or device.
#pragma once

#include "perf/handles.h"

namespace perf {

enum class Memory {
  pageable,
  registered,   // from malloc, and then pinned by hipHostRegister
  pinned,       // from hipHostMalloc
  coherent,     // from hipHostMalloc with hipHostMallocCoherent
  nonCoherent,  // from hipHostMalloc with hipHostMallocNonCoherent
  managed,
  device,
  fineGrained,  // fine-grained device memory, where the platform has it
  uncached,     // uncached device memory, where the platform has it
};

constexpr bool isHostMemory(Memory memory) { return memory < Memory::managed; }
const char* nameOf(Memory memory);

// Skips the case unless this much memory is free for the current device. An Allocation checks this
// by itself, so only a case that makes its own allocation call needs it.
void skipUnlessRoomFor(Memory memory, size_t bytes);
// Checks the result of a case's own allocation call. If the memory has run out, or the platform has
// none of this kind, it skips the case as an Allocation does. Any other error fails the case.
void checkAllocation(hipError_t error, const char* call, Memory memory);

struct Place {
  // Places the memory on the device that --gpu chose.
  Place(Memory memory);
  Place(Memory memory, int device) : memory(memory), device(device) {}

  Memory memory;
  int device;
};

// The constructor skips the case if the memory does not fit, or the device has none of this kind.
// It may reuse a large host block of an earlier case, because pinning takes longer than measuring.
class Allocation : NotCopied {
 public:
  Allocation(Place place, size_t bytes);
  ~Allocation();

  template <typename T = void>
  T* data() const {
    return static_cast<T*>(data_);
  }

 private:
  Place place_;
  size_t bytes_;
  void* data_ = nullptr;
};

// One value in host memory that kernels can write as well: a flag, a count or a small report.
template <typename T>
class Mapped {
 public:
  Mapped() : allocation_(Memory::coherent, sizeof(T)) { *get() = T{}; }
  T* get() const { return allocation_.data<T>(); }
  T* operator->() const { return get(); }
  T& operator*() const { return *get(); }

 private:
  Allocation allocation_;
};

}  // namespace perf
