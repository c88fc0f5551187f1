// A memory pool that keeps its freed memory, and batches of blocks that are allocated from it.
#pragma once

#include "calls/bare_blocks.h"
#include "calls/call_cost.h"

namespace pools {

using Blocks = calls::Batch<void*>;

inline void skipUnlessSupported() {
  calls::skipUnlessSupported(perf::platform::getPoolSupport, "memory pools");
}

inline hipMemLocation locationOf(int device) {
  hipMemLocation location{};
  location.type = hipMemLocationTypeDevice;
  location.id = device;
  return location;
}

inline hipMemPoolProps propertiesOf(hipMemAllocationHandleType handleType) {
  hipMemPoolProps properties{};
  properties.allocType = hipMemAllocationTypePinned;
  properties.handleTypes = handleType;
  properties.location = locationOf(perf::device().id);
  return properties;
}

inline void destroy(hipMemPool_t pool) { HIPCHECK_LATER(hipMemPoolDestroy(pool)); }

inline calls::Batch<hipMemPool_t> newPools(size_t count, hipMemAllocationHandleType handleType) {
  skipUnlessSupported();
  return {count,
          [properties = propertiesOf(handleType)](hipMemPool_t* pool) {
            HIPCHECK(hipMemPoolCreate(pool, &properties));
          },
          destroy};
}

template <typename Value>
Value attributeOf(hipMemPool_t pool, hipMemPoolAttr attribute) {
  Value value{};
  HIPCHECK(hipMemPoolGetAttribute(pool, attribute, &value));
  return value;
}

template <typename Value>
void setAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, Value value) {
  HIPCHECK(hipMemPoolSetAttribute(pool, attribute, &value));
}

// A pool that keeps its freed memory until it is trimmed, and a stream to allocate on.
class Pool {
 public:
  explicit Pool(hipMemAllocationHandleType handleType = hipMemHandleTypeNone)
      : pool_(newPools(1, handleType)) {
    pool_.make();
    if (perf::platform::poolsForgetAnEarlyThreshold) {
      blocks(1, 1).make();
      wait();
    }
    setAttribute<uint64_t>(*this, hipMemPoolAttrReleaseThreshold, UINT64_MAX);
  }
  ~Pool() { HIPCHECK_LATER(hipStreamSynchronize(stream_)); }

  operator hipMemPool_t() const { return pool_.handles()[0]; }
  hipStream_t stream() const { return stream_; }
  void wait() const { HIPCHECK(hipStreamSynchronize(stream_)); }
  uint64_t usedBytes() const { return attributeOf<uint64_t>(*this, hipMemPoolAttrUsedMemCurrent); }
  uint64_t reservedBytes() const {
    return attributeOf<uint64_t>(*this, hipMemPoolAttrReservedMemCurrent);
  }

  // Returns a batch of blocks that `allocate` makes, and that are freed on the pool's stream.
  Blocks blocksFrom(size_t count, std::function<void(void**)> allocate) const {
    return {count, std::move(allocate),
            [this](void* data) { HIPCHECK_LATER(hipFreeAsync(data, stream_)); }};
  }
  Blocks blocks(size_t count, size_t bytes) const {
    return blocksFrom(count, [this, bytes](void** data) {
      perf::checkAllocation(hipMallocFromPoolAsync(data, bytes, *this, stream_),
                            "hipMallocFromPoolAsync", perf::Memory::device);
    });
  }

 private:
  calls::Batch<hipMemPool_t> pool_;
  perf::Stream stream_;
};

}  // namespace pools
