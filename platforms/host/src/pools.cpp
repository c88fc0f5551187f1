// Memory pools. Each block is an allocation of its own: a pool only keeps the accounts.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "allocations.h"
#include "call.h"
#include "devices.h"
#include "queue.h"

struct hiphost::Pool {
  int device;
  bool shareable = false;
  std::shared_ptr<Pool> exporter = nullptr;  // of an imported pool
  uint64_t releaseThreshold = 0;
  uint64_t reservedBytes = 0;
  uint64_t usedBytes = 0;
  int reusePolicies[3] = {1, 1, 1};
  std::map<int, hipMemAccessFlags> access = {{device, hipMemAccessFlagsProtReadWrite}};

  void trimTo(uint64_t bytes) {
    reservedBytes = std::max(usedBytes, std::min(reservedBytes, bytes));
  }
};

using namespace hiphost;

namespace {

struct PoolBlock {
  std::shared_ptr<Pool> pool;
  size_t bytes;
  int imports = 0;
};

Handles<Pool> memoryPools("pool");
std::map<int, Pool*> defaultPools;
std::map<int, Pool*> currentPools;
std::map<const void*, PoolBlock> poolBlocks;

Pool* currentPoolOf(int device) {
  requireDevice(device);
  Pool*& defaultPool = defaultPools[device];
  if (defaultPool == nullptr) {
    defaultPool = memoryPools.addBuiltIn({device});
  }
  return memoryPools.all().count(currentPools[device]) == 1 ? currentPools[device] : defaultPool;
}

int deviceAt(const hipMemLocation& location) {
  require(location.type == hipMemLocationTypeDevice);
  requireDevice(location.id);
  return location.id;
}

void* allocateFromPool(hipMemPool_t handle, size_t bytes, hipStream_t stream) {
  const std::shared_ptr<Pool> pool = memoryPools.find(handle);
  findStream(stream);
  require(bytes > 0 && !pool->exporter && pool->device == currentDevice());
  void* data = allocate(bytes, Space::device);
  poolBlocks[data] = {pool, bytes};
  pool->usedBytes += bytes;
  pool->reservedBytes = std::max(pool->reservedBytes, pool->usedBytes);
  return data;
}

PoolBlock& findPoolBlock(const void* data) {
  const auto found = poolBlocks.find(data);
  require(found != poolBlocks.end());
  return found->second;
}

struct PoolAttribute {
  void* value;
  size_t bytes;
};

PoolAttribute findPoolAttribute(hipMemPool_t handle, hipMemPoolAttr attribute) {
  Pool& pool = *memoryPools.find(handle);
  switch (attribute) {
    case hipMemPoolReuseFollowEventDependencies:
    case hipMemPoolReuseAllowOpportunistic:
    case hipMemPoolReuseAllowInternalDependencies:
      return {&pool.reusePolicies[attribute - hipMemPoolReuseFollowEventDependencies], sizeof(int)};
    case hipMemPoolAttrReleaseThreshold:
      return {&pool.releaseThreshold, sizeof(uint64_t)};
    case hipMemPoolAttrReservedMemCurrent:
      return {&pool.reservedBytes, sizeof(uint64_t)};
    case hipMemPoolAttrUsedMemCurrent:
      return {&pool.usedBytes, sizeof(uint64_t)};
  }
  requireImplemented(
      attribute != hipMemPoolAttrReservedMemHigh && attribute != hipMemPoolAttrUsedMemHigh,
      "for this attribute");
  throw Rejection{hipErrorInvalidValue};
}

}  // namespace

hipError_t hipMallocAsync(void** data, size_t bytes, hipStream_t stream) {
  return call(__func__, [&] {
    answer(data) = allocateFromPool(currentPoolOf(findStream(stream).device), bytes, stream);
  });
}

hipError_t hipMallocFromPoolAsync(void** data, size_t bytes, hipMemPool_t pool,
                                  hipStream_t stream) {
  return call(__func__, [&] { answer(data) = allocateFromPool(pool, bytes, stream); });
}

hipError_t hipFreeAsync(void* data, hipStream_t stream) {
  return call(__func__, [&] {
    Stream& queue = findStream(stream);
    PoolBlock& block = findPoolBlock(data);
    if (block.imports > 0) {
      --block.imports;
      return;
    }
    enqueueDeviceWork(queue, [data, block] {
      release(data, Space::device);
      block.pool->usedBytes -= block.bytes;
      block.pool->trimTo(block.pool->releaseThreshold);
    });
    poolBlocks.erase(data);
  });
}

hipError_t hipDeviceGetMemPool(hipMemPool_t* pool, int device) {
  return call(__func__, [&] { answer(pool) = currentPoolOf(device); });
}

hipError_t hipDeviceSetMemPool(int device, hipMemPool_t pool) {
  return call(__func__, [&] {
    require(memoryPools.find(pool)->device == device && !pool->exporter);
    currentPools[device] = pool;
  });
}

hipError_t hipMemPoolCreate(hipMemPool_t* pool, const hipMemPoolProps* properties) {
  return call(__func__, [&] {
    require(properties != nullptr && properties->allocType == hipMemAllocationTypePinned);
    answer(pool) = memoryPools.add(
        {deviceAt(properties->location), properties->handleTypes != hipMemHandleTypeNone});
  });
}

hipError_t hipMemPoolDestroy(hipMemPool_t pool) {
  return call(__func__, [&] {
    require(pool != defaultPools[memoryPools.find(pool)->device]);
    memoryPools.remove(pool);
  });
}

hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t bytesToKeep) {
  return call(__func__, [&] {
    memoryPools.find(pool)->trimTo(damageOfThisCall().drop ? UINT64_MAX : bytesToKeep);
  });
}

hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value) {
  return call(__func__, [&] {
    const PoolAttribute found = findPoolAttribute(pool, attribute);
    require(value != nullptr && attribute <= hipMemPoolAttrReleaseThreshold);
    if (!damageOfThisCall().drop) {
      std::memcpy(found.value, value, found.bytes);
    }
  });
}

hipError_t hipMemPoolGetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value) {
  return call(__func__, [&] {
    const PoolAttribute found = findPoolAttribute(pool, attribute);
    require(value != nullptr);
    std::memcpy(value, found.value, found.bytes);
  });
}

hipError_t hipMemPoolSetAccess(hipMemPool_t pool, const hipMemAccessDesc* list, size_t count) {
  return call(__func__, [&] {
    Pool& found = *memoryPools.find(pool);
    require(list != nullptr);
    for (const hipMemAccessDesc* entry = list; entry != list + count; ++entry) {
      const int device = deviceAt(entry->location);
      require(device != found.device || entry->flags == hipMemAccessFlagsProtReadWrite);
      require(entry->flags != hipMemAccessFlagsProtNone, hipErrorInvalidDevice);
      if (!damageOfThisCall().drop) {
        found.access[device] = entry->flags;
      }
    }
  });
}

hipError_t hipMemPoolGetAccess(hipMemAccessFlags* flags, hipMemPool_t pool,
                               hipMemLocation* location) {
  return call(__func__,
              [&] { answer(flags) = memoryPools.find(pool)->access[deviceAt(answer(location))]; });
}

// The descriptor is a real one, of a file in memory that holds the pool's handle.
hipError_t hipMemPoolExportToShareableHandle(void* handle, hipMemPool_t pool,
                                             hipMemAllocationHandleType type, unsigned flags) {
  return call(__func__, [&] {
    require(memoryPools.find(pool)->shareable && type == hipMemHandleTypePosixFileDescriptor &&
            flags == 0);
    int& descriptor = answer(static_cast<int*>(handle));
    descriptor = memfd_create("hipperf-pool", MFD_CLOEXEC);
    const auto address = reinterpret_cast<uintptr_t>(pool);
    require(write(descriptor, &address, sizeof address) == sizeof address, hipErrorOutOfMemory);
  });
}

hipError_t hipMemPoolImportFromShareableHandle(hipMemPool_t* pool, void* handle,
                                               hipMemAllocationHandleType type, unsigned flags) {
  return call(__func__, [&] {
    require(type == hipMemHandleTypePosixFileDescriptor && flags == 0);
    const auto descriptor = static_cast<int>(reinterpret_cast<intptr_t>(handle));
    uintptr_t address = 0;
    require(pread(descriptor, &address, sizeof address, 0) == sizeof address);
    const std::shared_ptr<Pool> exporter = memoryPools.find(reinterpret_cast<Pool*>(address));
    answer(pool) = memoryPools.add({exporter->device, false, exporter});
  });
}

hipError_t hipMemPoolExportPointer(hipMemPoolPtrExportData* exported, void* data) {
  return call(__func__, [&] {
    require(findPoolBlock(data).pool->shareable);
    answer(exported) = {};
    const auto address = reinterpret_cast<uintptr_t>(data);
    std::memcpy(exported->reserved, &address, sizeof address);
  });
}

hipError_t hipMemPoolImportPointer(void** data, hipMemPool_t pool,
                                   hipMemPoolPtrExportData* exported) {
  return call(__func__, [&] {
    uintptr_t address = 0;
    std::memcpy(&address, answer(exported).reserved, sizeof address);
    PoolBlock& block = findPoolBlock(reinterpret_cast<void*>(address));
    require(block.pool == memoryPools.find(pool)->exporter);
    answer(data) = reinterpret_cast<void*>(address);
    ++block.imports;
  });
}
