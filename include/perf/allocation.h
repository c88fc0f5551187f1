// The owner of a block of memory of any kind.
#pragma once

#include "perf/handles.h"

namespace perf {

enum class Memory {
  pageable,
  registered,   // pageable, then hipHostRegister
  pinned,       // hipHostMalloc
  coherent,     // pinned, with that flag
  nonCoherent,  // likewise
  managed,
  device,
  fineGrained,  // device memory, where the platform has it
  uncached,     // likewise
};

constexpr bool isHostMemory(Memory memory) { return memory < Memory::managed; }
const char* nameOf(Memory memory);

// For a case that makes the allocation call itself, on the current device.
void skipUnlessRoomFor(Memory memory, size_t bytes);
// For the answer of such a call: memory that is not to be had skips the case, as in an Allocation.
void checkAllocation(hipError_t error, const char* call, Memory memory);

struct Place {
  // On the device that --gpu chose.
  Place(Memory memory);
  Place(Memory memory, int device) : memory(memory), device(device) {}

  Memory memory;
  int device;
};

// Skips the case if the memory does not fit, or the device has none of this kind. A large host
// block may be one that an earlier case left, because pinning takes longer than measuring.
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
