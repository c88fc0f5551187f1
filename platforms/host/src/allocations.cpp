#include "allocations.h"

#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "call.h"
#include "devices.h"
#include "ipc.h"
#include "queue.h"

using namespace hiphost;

namespace {

constexpr size_t alignment = 256;
constexpr size_t pitchAlignment = 512;

bool usesDeviceMemory(Space space) { return space == Space::device || space == Space::managed; }

// At exit, this frees the memory that the program did not free, and reports it to the audit.
struct Allocations : std::map<const void*, Allocation> {
  ~Allocations() {
    for (const auto& [address, allocation] : *this) {
      auditUnreleased("allocation", allocation.space == Space::symbol ? 0 : 1);
      if (usesDeviceMemory(allocation.space) || allocation.space == Space::pinned) {
        std::free(allocation.data);
      }
    }
  }
} allocations;
std::map<int, size_t> usedDeviceBytes;
Handles<hipArray> arrays("array");

size_t roundUp(size_t bytes, size_t multiple) {
  return (bytes + multiple - 1) / multiple * multiple;
}

size_t freeDeviceBytes() { return deviceMemoryBytes() - usedDeviceBytes[currentDevice()]; }

void requireManaged(const void* data, size_t bytes, int device) {
  const Allocation* allocation = findAllocation(data);
  require(allocation != nullptr && allocation->space == Space::managed &&
          allocation->holds(data, bytes));
  if (device != hipCpuDeviceId) {
    requireDevice(device);
  }
}

void finishAndRelease(void* data, Space space) {
  finishAllDevices();
  release(data, space);
}

}  // namespace

void* hiphost::allocate(size_t bytes, Space space) {
  const int device = currentDevice();
  require(!usesDeviceMemory(space) || bytes <= freeDeviceBytes(), hipErrorOutOfMemory);
  void* data = nullptr;
  if (bytes > 0) {
    require(posix_memalign(&data, bytes < 4096 ? alignment : 4096, bytes) == 0,
            hipErrorOutOfMemory);
    allocations[data] = {static_cast<char*>(data), bytes, space, device};
    usedDeviceBytes[device] += usesDeviceMemory(space) ? bytes : 0;
  }
  return data;
}

void hiphost::release(void* data, Space space) {
  if (data == nullptr) {
    return;
  }
  const auto found = allocations.find(data);
  require(found != allocations.end() && found->second.space == space);
  usedDeviceBytes[found->second.device] -= usesDeviceMemory(space) ? found->second.bytes : 0;
  allocations.erase(found);
  endExport(data);
  std::free(data);
}

void* hiphost::adopt(void* data, size_t bytes, Space space) {
  allocations[data] = {static_cast<char*>(data), bytes, space, currentDevice()};
  return data;
}

size_t hiphost::disown(void* data, Space space) {
  const auto found = allocations.find(data);
  require(found != allocations.end() && found->second.space == space);
  return allocations.extract(found).mapped().bytes;
}

int hiphost::newMemoryFile(size_t bytes) {
  const int file = memfd_create("hiphost", MFD_CLOEXEC);
  if (file < 0 || ftruncate(file, static_cast<off_t>(bytes)) != 0) {
    close(file);
    throw Rejection{hipErrorOutOfMemory};
  }
  return file;
}

const Allocation* hiphost::findAllocation(const void* address) {
  const auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) {
    return nullptr;
  }
  const Allocation& candidate = std::prev(after)->second;
  return std::less<const void*>()(address, candidate.data + candidate.bytes) ? &candidate : nullptr;
}

const hipArray& hiphost::findArray(hipArray_t array) { return *arrays.find(array); }

const void* hiphost::declareSymbol(void* data, size_t bytes) {
  allocations[data] = {static_cast<char*>(data), bytes, Space::symbol, 0};
  return data;
}

char* hiphost::symbolAddress(const void* symbol, size_t offset) {
  const auto found = allocations.find(symbol);
  require(found != allocations.end() && found->second.space == Space::symbol,
          hipErrorInvalidSymbol);
  require(offset < found->second.bytes);
  return found->second.data + offset;
}

hipError_t hipGetSymbolAddress(void** data, const void* symbol) {
  return call(__func__, [&] { answer(data) = symbolAddress(symbol, 0); });
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* data) {
  return call(__func__, [&] {
    void* pointer = const_cast<void*>(data);
    const Allocation* found = findAllocation(data);
    if (found == nullptr) {
      answer(attributes) = {hipMemoryTypeUnregistered, hipInvalidDeviceId, nullptr, pointer, 0};
    } else if (found->onDevice()) {
      answer(attributes) = {hipMemoryTypeDevice, found->device, pointer, nullptr, 0};
    } else if (found->onHost()) {
      answer(attributes) = {hipMemoryTypeHost, found->device, pointer, pointer, 0};
    } else {
      answer(attributes) = {hipMemoryTypeManaged, found->device, pointer, pointer, 1};
    }
  });
}

void hiphost::loseDeviceBytes(size_t bytes) {
  usedDeviceBytes[currentDevice()] += std::min(bytes, freeDeviceBytes());
}

hipError_t hipMemGetInfo(size_t* freeBytes, size_t* totalBytes) {
  return call(__func__, [&] {
    answer(freeBytes) = freeDeviceBytes();
    answer(totalBytes) = deviceMemoryBytes();
  });
}

hipError_t hipMalloc(void** data, size_t bytes) {
  return call(__func__, [&] { answer(data) = allocate(bytes, Space::device); });
}

hipError_t hipExtMallocWithFlags(void** data, size_t bytes, unsigned flags) {
  return call(__func__, [&] {
    require(flags == hipDeviceMallocDefault || flags == hipDeviceMallocFinegrained ||
            flags == hipDeviceMallocUncached);
    answer(data) = allocate(bytes, Space::device);
  });
}

hipError_t hipMallocManaged(void** data, size_t bytes, unsigned flags) {
  return call(__func__, [&] {
    require(flags == hipMemAttachGlobal || flags == hipMemAttachHost);
    answer(data) = allocate(bytes, Space::managed);
  });
}

hipError_t hipMallocPitch(void** data, size_t* pitch, size_t width, size_t height) {
  return call(__func__, [&] {
    answer(pitch) = roundUp(width, pitchAlignment);
    answer(data) = allocate(*pitch * height, Space::device);
  });
}

hipError_t hipMalloc3D(hipPitchedPtr* data, hipExtent extent) {
  return call(__func__, [&] {
    const size_t pitch = roundUp(extent.width, pitchAlignment);
    answer(data) = {allocate(pitch * extent.height * extent.depth, Space::device), pitch,
                    extent.width, extent.height};
  });
}

hipError_t hipFree(void* data) {
  return call(__func__, [&] {
    const Allocation* allocation = findAllocation(data);
    const bool managed = allocation != nullptr && allocation->space == Space::managed;
    finishAndRelease(data, managed ? Space::managed : Space::device);
  });
}

hipError_t hipHostMalloc(void** data, size_t bytes, unsigned flags) {
  return call(__func__, [&] {
    require((flags & hipHostMallocCoherent) == 0 || (flags & hipHostMallocNonCoherent) == 0);
    answer(data) = allocate(bytes, Space::pinned);
  });
}

hipError_t hipHostFree(void* data) {
  return call(__func__, [&] { finishAndRelease(data, Space::pinned); });
}

hipError_t hipHostRegister(void* data, size_t bytes, unsigned /*flags*/) {
  return call(__func__, [&] {
    require(data != nullptr && bytes > 0);
    char* start = static_cast<char*>(data);
    const bool holdsAnother =
        allocations.lower_bound(start) != allocations.lower_bound(start + bytes);
    require(findAllocation(start) == nullptr && !holdsAnother, hipErrorHostMemoryAlreadyRegistered);
    adopt(data, bytes, Space::registered);
  });
}

hipError_t hipHostUnregister(void* data) {
  return call(__func__, [&] {
    finishAllDevices();
    const auto found = allocations.find(data);
    require(found != allocations.end() && found->second.space == Space::registered,
            hipErrorHostMemoryNotRegistered);
    allocations.erase(found);
  });
}

hipError_t hipHostGetDevicePointer(void** deviceData, void* data, unsigned flags) {
  return call(__func__, [&] {
    const Allocation* allocation = findAllocation(data);
    require(allocation != nullptr && allocation->onHost() && flags == 0);
    answer(deviceData) = data;
  });
}

hipError_t hipMemPrefetchAsync(const void* data, size_t bytes, int device, hipStream_t stream) {
  return call(__func__, [&] {
    requireManaged(data, bytes, device);
    enqueue(findStream(stream), [] {});
  });
}

// All memory is the host's, so there is nothing to advise on.
hipError_t hipMemAdvise(const void* data, size_t bytes, hipMemoryAdvise /*advice*/, int device) {
  return call(__func__, [&] { requireManaged(data, bytes, device); });
}

hipError_t hipMallocArray(hipArray_t* array, const hipChannelFormatDesc* format, size_t width,
                          size_t height, unsigned flags) {
  return call(__func__, [&] {
    require(format != nullptr && width > 0 && flags == hipArrayDefault);
    require(width <= maxArraySide && height <= maxArraySide);
    const size_t widthBytes = width * (format->x + format->y + format->z + format->w) / 8;
    const size_t rows = height == 0 ? 1 : height;
    answer(array) = arrays.add(
        {static_cast<char*>(allocate(widthBytes * rows, Space::device)), widthBytes, rows});
  });
}

hipError_t hipFreeArray(hipArray_t array) {
  return call(__func__, [&] {
    finishAndRelease(findArray(array).data, Space::device);
    arrays.remove(array);
  });
}
