// Measures the time that the host spends in stream-ordered allocation (hipMallocAsync and
// hipFreeAsync) and in each memory pool call.
//
// Each case has a pool of its own, which keeps its freed memory. A figure is for one call: where a
// sample makes several, its time is divided by their number.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <deque>

#include "../support/pool.h"

namespace {

using perf::Case;
using perf::secondsOf;
using perf::verifyThat;
using pools::Blocks;
using pools::Pool;

// --- Allocating, freeing and trimming ---

// Makes hipMallocAsync draw on this pool, and restores the previous pool when it is destroyed.
class CurrentPool : perf::NotCopied {
 public:
  explicit CurrentPool(hipMemPool_t pool) {
    HIPCHECK(hipDeviceGetMemPool(&previous_, device_));
    HIPCHECK(hipDeviceSetMemPool(device_, pool));
  }
  ~CurrentPool() { HIPCHECK_LATER(hipDeviceSetMemPool(device_, previous_)); }

 private:
  int device_ = perf::device().id;
  hipMemPool_t previous_ = nullptr;
};

// A block that stays in use throughout a case. ROCm keeps no more freed memory in a pool than is in
// use, so this block lets the pool keep `bytes` of it.
class RetainedBlock {
 public:
  RetainedBlock(const Pool& pool, size_t bytes)
      : block_(pool.blocks(perf::platform::poolsMayShedFreeMemory && bytes > 0 ? 1 : 0, bytes)) {
    perf::skipUnlessRoomFor(perf::Memory::device, block_.handles().size() * bytes);
    block_.make();
    usedBytes_ = pool.usedBytes();
  }

  uint64_t usedBytes() const { return usedBytes_; }

 private:
  Blocks block_;
  uint64_t usedBytes_ = 0;
};

size_t blocksPerBatch(size_t bytes) {
  return perf::repeats(std::clamp<size_t>(perf::gpuOrCpu(256_MiB, 16_MiB) / bytes, 1, 16));
}

using Allocate = void (*)(void** data, size_t bytes, const Pool& pool);

void fromCurrentPool(void** data, size_t bytes, const Pool& pool) {
  HIPCHECK(hipMallocAsync(data, bytes, pool.stream()));
}

void fromNamedPool(void** data, size_t bytes, const Pool& pool) {
  HIPCHECK(hipMallocFromPoolAsync(data, bytes, pool, pool.stream()));
}

// Says whether the pool still holds the memory that the last sample freed, or has been trimmed to
// nothing, as the default pool is after each wait.
enum class Supply { reused, fresh };

// Records how much memory the pool really mapped. A runtime maps it in large pieces (32 MiB with
// CUDA 13 on an H200, and with ROCm 7.2), so several sizes may all measure the same work.
void addMappedSize(Case& c, size_t bytes, uint64_t mappedBytes) {
  if (mappedBytes != bytes) {
    c.addMetric("mapped_mib", static_cast<double>(mappedBytes) / 1_MiB, "MiB");
  }
}

void allocate(Case& c, size_t bytes, Allocate call, Supply supply) {
  const size_t count = supply == Supply::reused ? blocksPerBatch(bytes) : 1;
  const Pool pool;
  const RetainedBlock retained(pool, supply == Supply::reused ? count * bytes : 0);
  perf::skipUnlessRoomFor(perf::Memory::device, count * bytes);
  const CurrentPool current(pool);
  Blocks blocks = pool.blocksFrom(count, [&](void** data) { call(data, bytes, pool); });
  blocks.make();
  calls::verifyAtEnd(c, [&] {
    verifyThat(pool.usedBytes() >= retained.usedBytes() + count * bytes,
               "the memory did not come from the pool");
    calls::checkUsable(blocks.handles(), bytes);
  });
  c.setOperationsPerCall(count);
  c.timeCustom([&] {
    blocks.release();
    pool.wait();
    if (supply == Supply::fresh) {
      HIPCHECK(hipMemPoolTrimTo(pool, 0));
    }
    return secondsOf([&] { blocks.make(); });
  });
  if (supply == Supply::fresh) {
    addMappedSize(c, bytes, pool.reservedBytes());
  }
}

void freeBlocks(Case& c, size_t bytes) {
  const size_t count = blocksPerBatch(bytes);
  const Pool pool;
  const RetainedBlock retained(pool, count * bytes);
  perf::skipUnlessRoomFor(perf::Memory::device, count * bytes);
  Blocks blocks = pool.blocks(count, bytes);
  calls::verifyAtEnd(c, [&] {
    verifyThat(pool.usedBytes() == retained.usedBytes(), "the pool's memory is still in use");
  });
  c.setOperationsPerCall(count);
  c.timeCustom([&] {
    blocks.make();
    pool.wait();
    const double seconds = secondsOf([&] { blocks.release(); });
    pool.wait();
    return seconds;
  });
}

void trim(Case& c, size_t bytes) {
  const Pool pool;
  perf::skipUnlessRoomFor(perf::Memory::device, bytes);
  Blocks block = pool.blocks(1, bytes);
  uint64_t heldBytes = 0;
  calls::verifyAtEnd(c, [&] {
    verifyThat(pool.reservedBytes() + bytes <= heldBytes, "the pool did not give the memory back");
  });
  c.timeCustom([&] {
    block.make();
    block.release();
    pool.wait();
    heldBytes = pool.reservedBytes();
    return secondsOf([&] { HIPCHECK(hipMemPoolTrimTo(pool, 0)); });
  });
  addMappedSize(c, bytes, heldBytes);
}

// A block that stays, and one of half its size that is freed to leave a hole.
struct BlockAndHole {
  BlockAndHole(const Pool& pool, size_t holeBytes)
      : kept(pool.blocks(1, 2 * holeBytes)), hole(pool.blocks(1, holeBytes)) {
    kept.make();
    hole.make();
  }

  Blocks kept;
  Blocks hole;
};

// Times blocks that are twice as large as a hole, and together as large as all holes. If the pool
// can join its holes, `reserved_mib` equals `used_mib` afterwards.
void allocateAmongHoles(Case& c, size_t holeBytes) {
  const size_t holes = perf::repeats(perf::gpuOrCpu(10, 2));
  const Pool pool;
  perf::skipUnlessRoomFor(perf::Memory::device, 4 * holes * holeBytes);
  const CurrentPool current(pool);
  std::deque<BlockAndHole> pairs;
  Blocks blocks = pool.blocksFrom(holes / 2, [&](void** data) {
    HIPCHECK(hipMallocAsync(data, 2 * holeBytes, pool.stream()));
  });
  bool holesAreFree = false;
  calls::verifyAtEnd(c, [&] {
    verifyThat(holesAreFree, "the freed blocks are still in use");
    verifyThat(pool.usedBytes() >= 3 * holes * holeBytes, "the memory did not come from the pool");
    std::vector<void*> live = blocks.handles();
    for (const BlockAndHole& pair : pairs) {
      live.push_back(pair.kept.handles()[0]);
    }
    calls::checkUsable(live, 2 * holeBytes);
  });
  c.setOperationsPerCall(blocks.handles().size());
  c.timeCustom([&] {
    blocks.release();
    pairs.clear();
    pool.wait();
    HIPCHECK(hipMemPoolTrimTo(pool, 0));
    while (pairs.size() < holes) {
      pairs.emplace_back(pool, holeBytes);
    }
    const uint64_t fullBytes = pool.usedBytes();
    for (BlockAndHole& pair : pairs) {
      pair.hole.release();
    }
    pool.wait();
    holesAreFree = pool.usedBytes() + holes * holeBytes <= fullBytes;
    return secondsOf([&] { blocks.make(); });
  });
  c.addMetric("reserved_mib", static_cast<double>(pool.reservedBytes()) / 1_MiB, "MiB",
              perf::Better::lower);
  c.addMetric("used_mib", static_cast<double>(pool.usedBytes()) / 1_MiB, "MiB");
}

// --- Creating and destroying a pool ---

constexpr size_t poolsPerBatch = 4;

void checkAllocatesFrom(hipMemPool_t pool) {
  Blocks block(
      1, [=](void** data) { HIPCHECK(hipMallocFromPoolAsync(data, 4_KiB, pool, nullptr)); },
      [](void* data) {
        HIPCHECK_LATER(hipFreeAsync(data, nullptr));
        HIPCHECK_LATER(hipStreamSynchronize(nullptr));
      });
  block.make();
  calls::checkUsable(block.handles(), 4_KiB);
}

void create(Case& c) {
  auto batch = pools::newPools(poolsPerBatch, hipMemHandleTypeNone);
  calls::timeMaking(c, batch, checkAllocatesFrom);
}

void destroy(Case& c) {
  auto batch = pools::newPools(poolsPerBatch, hipMemHandleTypeNone);
  calls::timeReleasing(c, batch);
}

// --- Attributes and access ---

template <typename Value>
struct Setting {
  const char* name;
  hipMemPoolAttr attribute;
  Value value;
  Value otherValue;
};

// The threshold needs more than 32 bits, so that a call that stores only 32 of them fails the case.
constexpr Setting<uint64_t> threshold{"release-threshold", hipMemPoolAttrReleaseThreshold, 5_GiB,
                                      0};
constexpr Setting<int> reusePolicies[] = {
    {"reuse-follow-event-dependencies", hipMemPoolReuseFollowEventDependencies, 0, 1},
    {"reuse-allow-opportunistic", hipMemPoolReuseAllowOpportunistic, 0, 1},
    {"reuse-allow-internal-dependencies", hipMemPoolReuseAllowInternalDependencies, 0, 1},
};

template <typename Value>
void runSetAndGet(perf::Suite& suite, const Setting<Value>& setting, bool quick) {
  suite.run(calls::nameOf("hipMemPoolSetAttribute", setting.name).quickIf(quick), [&](Case& c) {
    const Pool pool;
    Value value = setting.value;
    c.expect([&] { pools::setAttribute(pool, setting.attribute, setting.otherValue); },
             [&] {
               verifyThat(pools::attributeOf<Value>(pool, setting.attribute) == setting.value,
                          "the attribute was not set");
             });
    c.setBatch(calls::shortCallBatch);
    c.timeOnHost([&] { HIPCHECK(hipMemPoolSetAttribute(pool, setting.attribute, &value)); });
  });
  suite.run(calls::nameOf("hipMemPoolGetAttribute", setting.name).quickIf(quick), [&](Case& c) {
    const Pool pool;
    pools::setAttribute(pool, setting.attribute, setting.value);
    Value found{};
    calls::timeAnswer(c, found, setting.otherValue, setting.value,
                      [&] { HIPCHECK(hipMemPoolGetAttribute(pool, setting.attribute, &found)); });
  });
}

void setAccess(const Pool& pool, int device, hipMemAccessFlags flags) {
  const hipMemAccessDesc access{pools::locationOf(device), flags};
  HIPCHECK(hipMemPoolSetAccess(pool, &access, 1));
}

hipMemAccessFlags accessOf(const Pool& pool, int device) {
  hipMemLocation location = pools::locationOf(device);
  hipMemAccessFlags flags = hipMemAccessFlagsProtNone;
  HIPCHECK(hipMemPoolGetAccess(&flags, pool, &location));
  return flags;
}

void setOwnAccess(Case& c) {
  const int device = perf::device().id;
  // A pool's own device has access anyway, so there is nothing to verify.
  const Pool pool;
  c.setBatch(calls::shortCallBatch);
  c.timeOnHost([&] { setAccess(pool, device, hipMemAccessFlagsProtReadWrite); });
}

void setPeerAccess(Case& c) {
  perf::skipUnless(perf::deviceCount() > 1, "needs two GPUs");
  const int device = perf::device().id;
  const int peer = (device + 1) % perf::deviceCount();
  perf::skipUnless(perf::canAccessPeer(peer, device),
                   perf::format("GPU %d has no peer access to GPU %d", peer, device));
  bool granted = true;
  calls::verifyAtEnd(c, [&] { verifyThat(granted, "the device has no access"); });
  // Each sample has a new pool, because ROCm refuses to take access away.
  c.timeCustom([&] {
    const Pool pool;
    Blocks block = pool.blocks(1, 16_MiB);
    block.make();
    pool.wait();
    const double seconds =
        secondsOf([&] { setAccess(pool, peer, hipMemAccessFlagsProtReadWrite); });
    granted = granted && accessOf(pool, peer) == hipMemAccessFlagsProtReadWrite;
    return seconds;
  });
}

void getAccess(Case& c) {
  const int device = perf::device().id;
  const Pool pool;
  // Set the access first, because early ROCm versions report only access that has been set.
  setAccess(pool, device, hipMemAccessFlagsProtReadWrite);
  hipMemAccessFlags found = hipMemAccessFlagsProtNone;
  calls::timeAnswer(c, found, hipMemAccessFlagsProtNone, hipMemAccessFlagsProtReadWrite,
                    [&] { found = accessOf(pool, device); });
}

// --- Exporting and importing ---
//
// Both ends are in this process, although the runtimes promise sharing only between processes.

constexpr hipMemAllocationHandleType byDescriptor = hipMemHandleTypePosixFileDescriptor;

hipMemAllocationHandleType shareableHandleType() {
  pools::skipUnlessSupported();
  int types = 0;
  HIPCHECK(perf::platform::getPoolHandleTypes(&types, perf::device().id));
  perf::skipUnless((types & byDescriptor) != 0,
                   "needs pools that can be shared by file descriptor");
  return byDescriptor;
}

// Checks the errors of one of these calls.
//
// No attribute tells whether a sandbox allows sharing, or whether a runtime lets a process import
// from itself. So a call that fails the first time skips its case; one that fails later fails it.
class SharingCall {
 public:
  explicit SharingCall(const char* call) : call_(call) {}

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

calls::Batch<int> descriptorOf(const std::function<hipMemPool_t()>& pool) {
  return {1,
          [pool, call = SharingCall("hipMemPoolExportToShareableHandle")](int* descriptor) mutable {
            *descriptor = -1;
            call.check(hipMemPoolExportToShareableHandle(descriptor, pool(), byDescriptor, 0));
          },
          [](int descriptor) { close(descriptor); }};
}

// Imports a pool. ROCm and CUDA both take the descriptor's value in place of a pointer to it.
calls::Batch<hipMemPool_t> importOf(int descriptor) {
  return {1,
          [handle = reinterpret_cast<void*>(static_cast<intptr_t>(descriptor)),
           call = SharingCall("hipMemPoolImportFromShareableHandle")](hipMemPool_t* pool) mutable {
            call.check(hipMemPoolImportFromShareableHandle(pool, handle, byDescriptor, 0));
          },
          pools::destroy};
}

// An exported pool with one block that holds a pattern.
class Exporter {
 public:
  explicit Exporter(size_t bytes)
      : pool_(shareableHandleType()),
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
    exportCall_.check(hipMemPoolExportPointer(&exported_, block_.handles()[0]));
  }

  // Returns the exported block, as seen through an imported pool.
  Blocks viewThrough(hipMemPool_t imported) {
    return {1,
            [this, imported, call = SharingCall("hipMemPoolImportPointer")](void** data) mutable {
              call.check(hipMemPoolImportPointer(data, imported, &exported_));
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
  SharingCall exportCall_{"hipMemPoolExportPointer"};
};

// Each sample has a new pool, because ROCm answers a second export with the first one's descriptor.
void exportPool(Case& c) {
  auto pool = pools::newPools(1, shareableHandleType());
  auto descriptor = descriptorOf([&] { return pool.handles()[0]; });
  calls::verifyAtEnd(c, [&] {
    verifyThat(fcntl(descriptor.handles()[0], F_GETFD) != -1, "the descriptor is not open");
  });
  c.timeCustom([&] {
    descriptor.release();
    pool.release();
    pool.make();
    return secondsOf([&] { descriptor.make(); });
  });
}

void importPool(Case& c) {
  Exporter exporter(4_KiB);
  exporter.exportBlock();
  auto imported = importOf(exporter.descriptor());
  calls::timeMaking(c, imported, [&](hipMemPool_t pool) {
    Blocks view = exporter.viewThrough(pool);
    view.make();
    exporter.checkView(view.handles()[0]);
  });
}

void exportPointer(Case& c, size_t bytes) {
  Exporter exporter(bytes);
  const hipMemPoolPtrExportData blank{};
  c.expect([&] { exporter.exported() = blank; },
           [&] {
             verifyThat(std::memcmp(&exporter.exported(), &blank, sizeof blank) != 0,
                        "nothing was exported");
           });
  c.setBatch(16);
  c.timeOnHost([&] { exporter.exportBlock(); });
}

void importPointer(Case& c, size_t bytes) {
  Exporter exporter(bytes);
  exporter.exportBlock();
  auto imported = importOf(exporter.descriptor());
  imported.make();
  Blocks view = exporter.viewThrough(imported.handles()[0]);
  calls::timeMaking(c, view, [&](void* data) { exporter.checkView(data); });
}

// --- The cases ---

struct SizedRow {
  const char* api;
  const char* variant;
  void (*measure)(Case&, size_t bytes);
};

constexpr SizedRow allocationRows[] = {
    {"hipMallocAsync", "reused",
     [](Case& c, size_t bytes) { allocate(c, bytes, fromCurrentPool, Supply::reused); }},
    {"hipMallocAsync", "fresh",
     [](Case& c, size_t bytes) { allocate(c, bytes, fromCurrentPool, Supply::fresh); }},
    {"hipMallocFromPoolAsync", "reused",
     [](Case& c, size_t bytes) { allocate(c, bytes, fromNamedPool, Supply::reused); }},
    {"hipMallocFromPoolAsync", "fresh",
     [](Case& c, size_t bytes) { allocate(c, bytes, fromNamedPool, Supply::fresh); }},
    {"hipFreeAsync", "", freeBlocks},
    {"hipMemPoolTrimTo", "", trim},
};

constexpr calls::Row poolRows[] = {
    {"hipMemPoolCreate", "", create},
    {"hipMemPoolDestroy", "", destroy},
    {"hipMemPoolSetAccess", "own-device", setOwnAccess},
    {"hipMemPoolSetAccess", "peer", setPeerAccess},
    {"hipMemPoolGetAccess", "own-device", getAccess},
};

// The sharing cases stay out of --quick. The only way to learn that a system refuses sharing is to
// make a call that fails.
constexpr calls::Row poolSharingRows[] = {
    {"hipMemPoolExportToShareableHandle", "", exportPool, false},
    {"hipMemPoolImportFromShareableHandle", "", importPool, false},
};

constexpr SizedRow pointerSharingRows[] = {
    {"hipMemPoolExportPointer", "", exportPointer},
    {"hipMemPoolImportPointer", "", importPointer},
};

void runSizes(perf::Suite& suite, const SizedRow& row, bool quick) {
  for (const size_t bytes : suite.sizes({16_KiB, 16_MiB, 64_MiB})) {
    suite.run(calls::nameOf(row.api, row.variant).then({bytes}).quickIf(quick && bytes <= 4_MiB),
              [&](Case& c) { row.measure(c, bytes); });
  }
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    for (const SizedRow& row : allocationRows) {
      runSizes(suite, row, true);
    }
    calls::runAll(suite, poolRows);
    runSetAndGet(suite, threshold, true);
    for (const Setting<int>& policy : reusePolicies) {
      runSetAndGet(suite, policy, false);
    }
    calls::runAll(suite, poolSharingRows);
    for (const SizedRow& row : pointerSharingRows) {
      runSizes(suite, row, false);
    }
    for (const size_t bytes : suite.sizes({perf::gpuOrCpu(64_MiB, 64_KiB)})) {
      suite.run(calls::nameOf("hipMallocAsync", "fragmented").then({bytes}).quickIf(false),
                [&](Case& c) { allocateAmongHoles(c, bytes); });
    }
  });
}
