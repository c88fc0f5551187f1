// Device memory that is shared between processes. Exporting moves an allocation's pages into a file
// in memory, which the other process opens through /proc.
#include "ipc.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string>

#include "allocations.h"
#include "call.h"
#include "queue.h"

using namespace hiphost;

namespace {

// This is what a hipIpcMemHandle_t holds.
struct Export {
  pid_t process;
  int file;
  size_t bytes;
};

std::map<const void*, Export> exports;

void* mapFile(void* at, const Export& shared, int file) {
  return mmap(at, shared.bytes, PROT_READ | PROT_WRITE,
              MAP_SHARED | (at != nullptr ? MAP_FIXED : 0), file, 0);
}

const Export& exportOf(const Allocation& allocation) {
  if (exports.count(allocation.data) == 0) {
    const size_t pageBytes = getpagesize();
    requireImplemented(
        (reinterpret_cast<uintptr_t>(allocation.data) | allocation.bytes) % pageBytes == 0,
        "for an allocation that is not whole pages");
    const Export shared{getpid(), newMemoryFile(allocation.bytes), allocation.bytes};
    require(
        write(shared.file, allocation.data, shared.bytes) == static_cast<ssize_t>(shared.bytes) &&
            mapFile(allocation.data, shared, shared.file) != MAP_FAILED,
        hipErrorOutOfMemory);
    exports[allocation.data] = shared;
  }
  return exports[allocation.data];
}

}  // namespace

void hiphost::endExport(void* data) {
  if (const auto found = exports.find(data); found != exports.end()) {
    require(mmap(data, found->second.bytes, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
    close(found->second.file);
    exports.erase(found);
  }
}

hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t* handle, void* data) {
  return call(__func__, [&] {
    const Allocation* allocation = findAllocation(data);
    require(allocation != nullptr && allocation->space == Space::device &&
            allocation->data == data);
    answer(handle) = {};
    std::memcpy(handle->reserved, &exportOf(*allocation), sizeof(Export));
  });
}

hipError_t hipIpcOpenMemHandle(void** data, hipIpcMemHandle_t handle, unsigned flags) {
  return call(__func__, [&] {
    Export shared{};
    std::memcpy(&shared, handle.reserved, sizeof shared);
    require(data != nullptr && flags == hipIpcMemLazyEnablePeerAccess);
    require(shared.process != getpid(), hipErrorInvalidHandle);
    const std::string path =
        "/proc/" + std::to_string(shared.process) + "/fd/" + std::to_string(shared.file);
    const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
    require(file >= 0, hipErrorInvalidHandle);
    void* mapped = mapFile(nullptr, shared, file);
    close(file);
    require(mapped != MAP_FAILED, hipErrorInvalidHandle);
    *data = adopt(mapped, shared.bytes, Space::imported);
  });
}

hipError_t hipIpcCloseMemHandle(void* data) {
  return call(__func__, [&] {
    finishAllDevices();
    munmap(data, disown(data, Space::imported));
  });
}
