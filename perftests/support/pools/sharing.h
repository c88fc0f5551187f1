// The cases that export and import a pool or its memory, all within one process.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "pool.h"

namespace pools {

constexpr hipMemAllocationHandleType byDescriptor = hipMemHandleTypePosixFileDescriptor;

inline hipMemAllocationHandleType shareable() {
  skipUnlessSupported();
  int types = 0;
  HIPCHECK(perf::platform::getPoolHandleTypes(&types, perf::device().id));
  perf::skipUnless((types & byDescriptor) != 0,
                   "needs pools that can be shared by file descriptor");
  return byDescriptor;
}

// No attribute tells whether a sandbox allows sharing, or whether a runtime lets a process import
// from itself. So a call that fails the first time skips its case; one that fails later fails it.
class Trial {
 public:
  explicit Trial(const char* call) : call_(call) {}

  void check(hipError_t error) {
    if (error != hipSuccess && !hasWorked_) {
      throw perf::Skip(perf::format("the runtime refuses %s in this process: %s", call_,
                                    perf::errorText(error).c_str()));
    }
    perf::checkHip(error, call_, __FILE__, __LINE__);
    hasWorked_ = true;
  }

 private:
  const char* call_;
  bool hasWorked_ = false;
};

inline calls::Batch<int> descriptorOf(const std::function<hipMemPool_t()>& pool) {
  return {1,
          [pool, trial = Trial("hipMemPoolExportToShareableHandle")](int* descriptor) mutable {
            *descriptor = -1;
            trial.check(hipMemPoolExportToShareableHandle(descriptor, pool(), byDescriptor, 0));
          },
          [](int descriptor) { close(descriptor); }};
}

// Imports a pool. ROCm and CUDA both take the descriptor's value in place of a pointer to it.
inline calls::Batch<hipMemPool_t> importOf(int descriptor) {
  return {1,
          [handle = reinterpret_cast<void*>(static_cast<intptr_t>(descriptor)),
           trial = Trial("hipMemPoolImportFromShareableHandle")](hipMemPool_t* pool) mutable {
            trial.check(hipMemPoolImportFromShareableHandle(pool, handle, byDescriptor, 0));
          },
          destroy};
}

// An exported pool with one block that holds a pattern.
class Exporter {
 public:
  explicit Exporter(size_t bytes)
      : pool_(shareable()),
        descriptor_(descriptorOf([this]() -> hipMemPool_t { return pool_; })),
        block_(pool_.blocks(1, bytes)),
        bytes_(bytes) {
    perf::skipUnlessRoomFor(perf::Memory::device, bytes);
    descriptor_.make();
    block_.make();
    pool_.wait();
    calls::regionAt(block_.handles()[0], bytes).fill(pattern_);
  }

  int descriptor() const { return descriptor_.handles()[0]; }
  hipMemPoolPtrExportData& exported() { return exported_; }
  void exportBlock() {
    exportTrial_.check(hipMemPoolExportPointer(&exported_, block_.handles()[0]));
  }

  // Returns the exported block, as seen through an imported pool.
  Blocks viewThrough(hipMemPool_t imported) {
    return {1,
            [this, imported, trial = Trial("hipMemPoolImportPointer")](void** data) mutable {
              trial.check(hipMemPoolImportPointer(data, imported, &exported_));
            },
            [this](void* data) {
              HIPCHECK_LATER(hipFreeAsync(data, pool_.stream()));
              HIPCHECK_LATER(hipStreamSynchronize(pool_.stream()));
            }};
  }

  void checkView(void* data) const { calls::regionAt(data, bytes_).check(pattern_); }

 private:
  Pool pool_;
  calls::Batch<int> descriptor_;
  Blocks block_;
  size_t bytes_;
  perf::Content pattern_ = perf::Content::newPattern();
  hipMemPoolPtrExportData exported_{};
  Trial exportTrial_{"hipMemPoolExportPointer"};
};

// Each sample has a new pool, because ROCm answers a second export with the first one's descriptor.
inline void exportPool(perf::Case& c) {
  auto pool = newPools(1, shareable());
  auto descriptor = descriptorOf([&] { return pool.handles()[0]; });
  calls::verifyAtEnd(c, [&] {
    perf::verifyThat(fcntl(descriptor.handles()[0], F_GETFD) != -1, "the descriptor is not open");
  });
  c.timeCustom([&] {
    descriptor.release();
    pool.release();
    pool.make();
    return perf::secondsOf([&] { descriptor.make(); });
  });
}

inline void importPool(perf::Case& c) {
  Exporter exporter(4_KiB);
  exporter.exportBlock();
  auto imported = importOf(exporter.descriptor());
  calls::timeMaking(c, imported, [&](hipMemPool_t pool) {
    Blocks view = exporter.viewThrough(pool);
    view.make();
    exporter.checkView(view.handles()[0]);
  });
}

inline void exportPointer(perf::Case& c, size_t bytes) {
  Exporter exporter(bytes);
  const hipMemPoolPtrExportData blank{};
  c.expect([&] { exporter.exported() = blank; },
           [&] {
             perf::verifyThat(std::memcmp(&exporter.exported(), &blank, sizeof blank) != 0,
                              "nothing was exported");
           });
  c.setBatch(16);
  c.timeOnHost([&] { exporter.exportBlock(); });
}

inline void importPointer(perf::Case& c, size_t bytes) {
  Exporter exporter(bytes);
  exporter.exportBlock();
  auto imported = importOf(exporter.descriptor());
  imported.make();
  Blocks view = exporter.viewThrough(imported.handles()[0]);
  calls::timeMaking(c, view, [&](void* data) { exporter.checkView(data); });
}

}  // namespace pools
