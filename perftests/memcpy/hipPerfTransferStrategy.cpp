// Compares six ways to move data between the host and a device buffer, and ends with advice on
// which to use at each size. For each way it measures the time until the data has arrived, the time
// for which the host is busy, and the one-time set-up.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include "../support/transfers/advice.h"
#include "../support/transfers/link_copy.h"
#include "../support/transfers/staged_copier.h"

namespace {

using perf::Action;
using perf::Memory;
using transfers::StagedCopier;

struct Way {
  const char* name;
  hipMemcpyKind kind;
};

constexpr Way ways[] = {{"H2D", hipMemcpyHostToDevice}, {"D2H", hipMemcpyDeviceToHost}};

struct Transfer {
  Transfer(perf::Case& c, Memory hostMemory, hipMemcpyKind kind, size_t bytes)
      : c(c), kind(kind), bytes(bytes), host(hostMemory, bytes), device(Memory::device, bytes) {
    c.expectCopy(dst(), src());
    c.setTraffic({bytes, perf::Path::link});
    c.setPoisonTwice();
  }

  bool upwards() const { return kind == hipMemcpyHostToDevice; }
  const perf::Buffer& src() const { return upwards() ? host : device; }
  const perf::Buffer& dst() const { return upwards() ? device : host; }

  void copyByKernel() const {
    transfers::launchLinkCopy({{dst().data(), src().data()}}, bytes,
                              2 * perf::device().computeUnits, stream);
  }

  void time(
      const Action& enqueue, const Action& untimedPreparation = [] {}) const {
    c.timeCustomWithEnqueue([&] {
      untimedPreparation();
      perf::Timing timing{};
      timing.seconds = perf::secondsOf([&] {
        timing.enqueueSeconds = perf::secondsOf(enqueue);
        HIPCHECK(hipStreamSynchronize(stream));
      });
      return timing;
    });
  }

  perf::Case& c;
  const hipMemcpyKind kind;
  const size_t bytes;
  const perf::Buffer host;
  const perf::Buffer device;
  const perf::Stream stream;
};

void byCopyCall(const Transfer& t) {
  t.time(
      [&] { HIPCHECK(hipMemcpyAsync(t.dst().data(), t.src().data(), t.bytes, t.kind, t.stream)); });
}

void byKernel(const Transfer& t) {
  t.time([&] { t.copyByKernel(); });
}

// A kernel copies between the managed buffer and the device buffer, in place of the application's
// own kernel. Before each pass, the pages are moved to the side that the transfer starts from.
void byPrefetch(const Transfer& t) {
  const auto prefetch = [&](bool toDevice) {
    HIPCHECK(hipMemPrefetchAsync(t.host.data(), t.bytes,
                                 toDevice ? perf::device().id : hipCpuDeviceId, t.stream));
  };
  const auto transfer = [&] {
    if (t.upwards()) {
      prefetch(true);
      t.copyByKernel();
    } else {
      t.copyByKernel();
      prefetch(false);
    }
  };
  t.time(transfer, [&] {
    prefetch(!t.upwards());
    HIPCHECK(hipStreamSynchronize(t.stream));
  });
}

void byStaging(const Transfer& t) {
  StagedCopier copier(t.bytes);
  t.c.addMetric("host_threads", static_cast<double>(copier.threads()));
  t.time([&] { copier.copy(t.dst().data(), t.src().data(), t.kind); });
}

// Times a strategy's set-up, which is making and releasing what it needs beyond ordinary memory.
void timeSetUp(perf::Case& c, size_t bytes, const Action& makeAndRelease) {
  c.timeAlso("setup", {0, bytes > 16_MiB ? 1 : 3}, makeAndRelease);
}

void noSetUp(perf::Case& c, size_t /*bytes*/) {
  c.addMetric("setup_ns", 0, "ns", perf::Better::lower);
}

void pinning(perf::Case& c, size_t bytes) {
  perf::skipUnlessRoomFor(Memory::pinned, bytes);
  timeSetUp(c, bytes, [&] {
    void* data = nullptr;
    HIPCHECK(hipHostMalloc(&data, bytes, hipHostMallocDefault));
    HIPCHECK(hipHostFree(data));
  });
}

void registering(perf::Case& c, size_t bytes) {
  const perf::Buffer pageable(Memory::pageable, bytes);
  // The pages are written first, because an application registers memory that it has already used.
  pageable.fill(perf::Content::newPattern());
  timeSetUp(c, bytes, [&] {
    HIPCHECK(hipHostRegister(pageable.data(), bytes, hipHostRegisterDefault));
    HIPCHECK(hipHostUnregister(pageable.data()));
  });
}

void allocatingManaged(perf::Case& c, size_t bytes) {
  perf::skipUnless(perf::device().properties.concurrentManagedAccess != 0,
                   "needs managed memory that can be prefetched");
  perf::skipUnlessRoomFor(Memory::managed, bytes);
  // The set-up includes a prefetch, because managed memory gets its pages only at its first use.
  timeSetUp(c, bytes, [&] {
    void* data = nullptr;
    HIPCHECK(hipMallocManaged(&data, bytes));
    HIPCHECK_LATER(hipMemPrefetchAsync(data, bytes, hipCpuDeviceId, nullptr));
    HIPCHECK(hipFree(data));
  });
}

void startingThreads(perf::Case& c, size_t bytes) {
  timeSetUp(c, bytes, [&] { const StagedCopier copier(bytes); });
}

struct Strategy {
  const char* name;
  Memory hostMemory;
  void (*timeSetUp)(perf::Case&, size_t bytes);
  void (*timeTransfer)(const Transfer&);
};

constexpr Strategy strategies[] = {
    {"pageable", Memory::pageable, noSetUp, byCopyCall},
    {"pinned", Memory::pinned, pinning, byCopyCall},
    {"registered", Memory::registered, registering, byCopyCall},
    {"managed", Memory::managed, allocatingManaged, byPrefetch},
    {"mapped", Memory::pinned, pinning, byKernel},
    {"staged", Memory::pageable, startingThreads, byStaging},
};

// Returns the least size for --smoke. Staging needs two chunks to use more than one thread.
size_t smokeBytes(const Strategy& strategy) {
  return strategy.timeTransfer == byStaging ? 2 * StagedCopier::leastChunkBytes : 4_KiB;
}

constexpr size_t endOfFineSweep = 1_MiB;

void measure(perf::Case& c, const Strategy& strategy, const Way& way, size_t bytes) {
  // The small sizes take fixed counts. There are hundreds of them, and the stopping rule would need
  // minutes.
  if (bytes <= endOfFineSweep) {
    c.setCounts({10, 200});
  }
  const Transfer transfer(c, strategy.hostMemory, way.kind, bytes);
  strategy.timeSetUp(c, bytes);
  strategy.timeTransfer(transfer);
}

// Below 1 MiB the sizes are every power of two and the point halfway to the next, because runtimes
// switch between ways of copying in that range.
std::vector<size_t> defaultSizes() {
  std::vector<size_t> sizes = {1};
  for (size_t bytes = 2; bytes < endOfFineSweep; bytes *= 2) {
    sizes.insert(sizes.end(), {bytes, bytes + bytes / 2});
  }
  sizes.insert(sizes.end(), {endOfFineSweep, 4_MiB, 32_MiB, 512_MiB});
  return sizes;
}

std::vector<transfers::Row> runWay(perf::Suite& suite, const Way& way) {
  std::vector<transfers::Row> rows;
  for (const size_t bytes : suite.sizes(defaultSizes())) {
    transfers::Row& row = rows.emplace_back(transfers::Row{bytes, {}});
    for (const Strategy& strategy : strategies) {
      const perf::Name name = perf::Name{"transfer", perf::axis("direction", way.name),
                                         perf::axis("strategy", strategy.name), bytes}
                                  .quickIf(bytes == 4_KiB || bytes == 4_MiB)
                                  .smokeIf(bytes >= smokeBytes(strategy));
      if (const auto result =
              suite.run(name, [&](perf::Case& c) { measure(c, strategy, way, bytes); })) {
        row.costs.push_back(
            {strategy.name, result->seconds.median, result->counter("setup_ns") / 1e9});
      }
    }
  }
  return rows;
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    std::vector<perf::Advice> advice;
    for (const Way& way : ways) {
      advice.push_back(transfers::adviceFor(way.name, runWay(suite, way)));
    }
    for (size_t way = 0; way < advice.size(); ++way) {
      suite.advise(advice[way], transfers::linesOf(ways[way].name, advice[way]));
    }
  });
}
