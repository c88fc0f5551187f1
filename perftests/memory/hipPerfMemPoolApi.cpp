// Measures the time that the host spends in stream-ordered allocation (hipMallocAsync and
// hipFreeAsync) and in each memory pool call.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/pools/fragmentation.h"
#include "../support/pools/sharing.h"

namespace {

using perf::Case;
using perf::secondsOf;
using perf::verifyThat;
using pools::Ballast;
using pools::Blocks;
using pools::Pool;

constexpr size_t poolsPerBatch = 4;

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

// Says whether the pool still holds the memory that the last sample freed, or must get it anew.
enum class Supply { reused, fresh };

// Records how much memory the pool really mapped. A runtime maps it in large pieces, so several
// sizes may all measure the same work.
void noteRounding(Case& c, size_t bytes, uint64_t mappedBytes) {
  if (mappedBytes != bytes) {
    c.addMetric("mapped_mib", static_cast<double>(mappedBytes) / 1_MiB, "MiB");
  }
}

void allocate(Case& c, size_t bytes, Allocate call, Supply supply) {
  const size_t count = supply == Supply::reused ? blocksPerBatch(bytes) : 1;
  const Pool pool;
  const Ballast ballast(pool, supply == Supply::reused ? count * bytes : 0);
  perf::skipUnlessRoomFor(perf::Memory::device, count * bytes);
  const pools::CurrentPool current(pool);
  Blocks blocks = pool.blocksFrom(count, [&](void** data) { call(data, bytes, pool); });
  blocks.make();
  calls::verifyAtEnd(c, [&] {
    verifyThat(pool.usedBytes() >= ballast.usedBytes() + count * bytes,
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
    noteRounding(c, bytes, pool.reservedBytes());
  }
}

void freeBlocks(Case& c, size_t bytes) {
  const size_t count = blocksPerBatch(bytes);
  const Pool pool;
  const Ballast ballast(pool, count * bytes);
  perf::skipUnlessRoomFor(perf::Memory::device, count * bytes);
  Blocks blocks = pool.blocks(count, bytes);
  calls::verifyAtEnd(c, [&] {
    verifyThat(pool.usedBytes() == ballast.usedBytes(), "the pool's memory is still in use");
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
  noteRounding(c, bytes, heldBytes);
}

void create(Case& c) {
  auto batch = pools::newPools(poolsPerBatch, hipMemHandleTypeNone);
  calls::timeMaking(c, batch, pools::checkAllocatesFrom);
}

void destroy(Case& c) {
  auto batch = pools::newPools(poolsPerBatch, hipMemHandleTypeNone);
  calls::timeReleasing(c, batch);
}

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
    {"hipMemPoolExportToShareableHandle", "", pools::exportPool, false},
    {"hipMemPoolImportFromShareableHandle", "", pools::importPool, false},
};

constexpr SizedRow pointerSharingRows[] = {
    {"hipMemPoolExportPointer", "", pools::exportPointer},
    {"hipMemPoolImportPointer", "", pools::importPointer},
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
                [&](Case& c) { pools::allocateAmongHoles(c, bytes); });
    }
  });
}
