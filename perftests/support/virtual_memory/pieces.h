// Classes that own the parts of virtual memory: addresses, physical memory, and the mapping that
// joins them. Each makes one call when it is made, and one when it is destroyed.
#pragma once

#include "../pools/pool.h"

namespace virtual_memory {

inline hipMemAllocationProp deviceProperties() {
  hipMemAllocationProp properties{};
  properties.type = hipMemAllocationTypePinned;
  properties.location = pools::locationOf(perf::device().id);
  return properties;
}

// Rounds a size up to one that the calls below accept. Skips the case if the device lacks them.
inline size_t roundToGranules(size_t bytes) {
  calls::skipUnlessSupported(perf::platform::getVirtualMemorySupport, "virtual memory management");
  const hipMemAllocationProp properties = deviceProperties();
  size_t granuleBytes = 0;
  HIPCHECK(hipMemGetAllocationGranularity(&granuleBytes, &properties,
                                          hipMemAllocationGranularityRecommended));
  return perf::roundUp(bytes, granuleBytes);
}

class Addresses : perf::NotCopied {
 public:
  explicit Addresses(size_t bytes) : bytes_(bytes) {
    HIPCHECK(hipMemAddressReserve(&data_, bytes, 0, nullptr, 0));
  }
  ~Addresses() { HIPCHECK_LATER(hipMemAddressFree(data_, bytes_)); }
  char* data() const { return static_cast<char*>(data_); }

 private:
  void* data_ = nullptr;
  size_t bytes_;
};

class PhysicalMemory : perf::NotCopied {
 public:
  explicit PhysicalMemory(size_t bytes) {
    const hipMemAllocationProp properties = deviceProperties();
    perf::checkAllocation(hipMemCreate(&handle_, bytes, &properties, 0), "hipMemCreate",
                          perf::Memory::device);
  }
  ~PhysicalMemory() { HIPCHECK_LATER(hipMemRelease(handle_)); }
  operator hipMemGenericAllocationHandle_t() const { return handle_; }

 private:
  hipMemGenericAllocationHandle_t handle_{};
};

class Mapping : perf::NotCopied {
 public:
  Mapping(char* data, size_t bytes, const PhysicalMemory& memory) : data_(data), bytes_(bytes) {
    HIPCHECK(hipMemMap(data, bytes, 0, memory, 0));
  }
  ~Mapping() { HIPCHECK_LATER(hipMemUnmap(data_, bytes_)); }

  // The device cannot use the mapping before this.
  void allowAccess() const {
    const hipMemAccessDesc access{pools::locationOf(perf::device().id),
                                  hipMemAccessFlagsProtReadWrite};
    HIPCHECK(hipMemSetAccess(data_, bytes_, &access, 1));
  }

 private:
  char* data_;
  size_t bytes_;
};

}  // namespace virtual_memory
