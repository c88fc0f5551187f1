// Classes that own the two ends of memory and events that are shared between processes.
#pragma once

#include "../calls/bare_blocks.h"

namespace processes {

// Device memory of this process, which another one can open.
class OwnMemory {
 public:
  // Runtimes share whole pages, and one may carve a smaller block out of a page of 2 MiB.
  explicit OwnMemory(size_t bytes)
      : memory_(perf::Memory::device, perf::roundUp(bytes, perf::gpuOrCpu(2_MiB, 64_KiB))),
        region_(calls::regionAt(memory_.data(), bytes)) {}

  const perf::Region& region() const { return region_; }
  hipIpcMemHandle_t exportHandle() const {
    hipIpcMemHandle_t handle{};
    HIPCHECK_OR_SKIP(hipIpcGetMemHandle(&handle, memory_.data()));
    return handle;
  }

 private:
  perf::Allocation memory_;
  perf::Region region_;
};

class OpenedMemory : perf::NotCopied {
 public:
  OpenedMemory(const hipIpcMemHandle_t& handle, size_t bytes)
      : region_(calls::regionAt(open(handle), bytes)) {}
  ~OpenedMemory() { HIPCHECK_LATER(hipIpcCloseMemHandle(region_.data())); }

  const perf::Region& region() const { return region_; }

 private:
  static void* open(const hipIpcMemHandle_t& handle) {
    void* data = nullptr;
    HIPCHECK_OR_SKIP(hipIpcOpenMemHandle(&data, handle, hipIpcMemLazyEnablePeerAccess));
    return data;
  }

  perf::Region region_;
};

class OwnEvent : public perf::Event {
 public:
  OwnEvent() : Event(hipEventInterprocess | hipEventDisableTiming) {}

  hipIpcEventHandle_t exportHandle() const {
    hipIpcEventHandle_t handle{};
    HIPCHECK_OR_SKIP(hipIpcGetEventHandle(&handle, *this));
    return handle;
  }
};

class OpenedEvent : perf::NotCopied {
 public:
  explicit OpenedEvent(const hipIpcEventHandle_t& handle) {
    HIPCHECK_OR_SKIP(hipIpcOpenEventHandle(&event_, handle));
  }
  ~OpenedEvent() { HIPCHECK_LATER(hipEventDestroy(event_)); }
  operator hipEvent_t() const { return event_; }

 private:
  hipEvent_t event_ = nullptr;
};

}  // namespace processes
