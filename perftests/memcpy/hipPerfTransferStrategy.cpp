// Compares six ways to move data between the host and a device buffer, and ends with advice on
// which to use at each size. For each way it measures the time until the data has arrived, the time
// for which the host is busy, and the one-time set-up.
//
// The set-up (`setup_ns`) includes its release. A runtime serves small pinned buffers from a large
// block that it pins once, so an application's very first pinned buffer costs more than is shown.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <algorithm>
#include <cmath>

#include "../support/transfers/link_copy.h"
#include "../support/transfers/staged_copier.h"

namespace {

using perf::Action;
using perf::Memory;
using transfers::StagedCopier;

struct Direction {
  const char* name;
  hipMemcpyKind kind;
};

constexpr Direction directions[] = {{"H2D", hipMemcpyHostToDevice}, {"D2H", hipMemcpyDeviceToHost}};

// --- The transfers ---

// A host buffer, a device buffer, and the case that times and checks a copy between them.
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

// --- The set-ups ---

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

// --- The strategies ---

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

void measure(perf::Case& c, const Strategy& strategy, const Direction& direction, size_t bytes) {
  // The small sizes take fixed counts. There are hundreds of them, and the stopping rule would need
  // minutes.
  if (bytes <= endOfFineSweep) {
    c.setCounts({10, 200});
  }
  const Transfer transfer(c, strategy.hostMemory, direction.kind, bytes);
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

// --- The advice ---

struct Cost {
  std::string strategy;
  double transferSeconds;
  double setUpSeconds;
};

struct SizeCosts {
  size_t bytes;
  // The costs of the strategies that gave a figure, with the simplest strategy first.
  std::vector<Cost> costs;

  const Cost* find(const std::string& strategy) const {
    const auto found = std::find_if(costs.begin(), costs.end(),
                                    [&](const Cost& cost) { return cost.strategy == strategy; });
    return found == costs.end() ? nullptr : &*found;
  }
};

using Seconds = double (*)(const Cost&);
double usedOnce(const Cost& cost) { return cost.setUpSeconds + cost.transferSeconds; }
double reused(const Cost& cost) { return cost.transferSeconds; }

const Cost& winner(const SizeCosts& row, Seconds seconds) {
  return *std::min_element(row.costs.begin(), row.costs.end(),
                           [&](const Cost& a, const Cost& b) { return seconds(a) < seconds(b); });
}

// Returns whether `strategy` is more than 10% faster than `other`. Small transfers vary by that
// much from one case to the next.
bool clearlyBeats(const SizeCosts& row, const std::string& strategy, const std::string& other,
                  Seconds seconds) {
  const Cost* ours = row.find(strategy);
  const Cost* theirs = row.find(other);
  return ours != nullptr && (theirs == nullptr || 1.1 * seconds(*ours) < seconds(*theirs));
}

// Set-ups vary more than transfers do, so one must take twice as long to count as dearer.
bool isDearer(const Cost& cost, const Cost& other) {
  return cost.setUpSeconds > 2 * other.setUpSeconds;
}

// Of the strategies that the fastest does not clearly beat, returns the simplest that has no dearer
// set-up than another of them.
const Cost& choice(const SizeCosts& row, Seconds seconds) {
  const Cost* chosen = nullptr;
  for (const Cost& cost : row.costs) {
    if (!clearlyBeats(row, winner(row, seconds).strategy, cost.strategy, seconds) &&
        (chosen == nullptr || isDearer(*chosen, cost))) {
      chosen = &cost;
    }
  }
  return *chosen;
}

// Returns whether `other` is clearly too slow at this size, or no faster than `strategy` for a
// dearer set-up.
bool replaces(const SizeCosts& row, const std::string& strategy, const std::string& other,
              Seconds seconds) {
  const std::string& fastest = winner(row, seconds).strategy;
  return !clearlyBeats(row, fastest, strategy, seconds) &&
         (clearlyBeats(row, fastest, other, seconds) ||
          isDearer(*row.find(other), *row.find(strategy)));
}

// Returns the number of transfers after which a strategy has saved the cost of its set-up, compared
// with pageable memory.
std::string transfersToRepay(const SizeCosts& row, const std::string& strategy) {
  const Cost* pageable = row.find("pageable");
  const Cost* other = row.find(strategy);
  if (pageable == nullptr || other == nullptr) {
    return "-";
  }
  if (!clearlyBeats(row, strategy, "pageable", reused)) {
    return "never";
  }
  return perf::format("%.0f", std::ceil(other->setUpSeconds /
                                        (pageable->transferSeconds - other->transferSeconds)));
}

// Returns a text such as "pageable from 1B, pinned from 64KiB". The simplest strategy leads until
// another replaces it. Where the sizes are close together, that must hold at the next size
// too, so that noise does not list a crossover at every size.
std::string crossovers(const std::vector<SizeCosts>& rows, Seconds seconds) {
  std::string text;
  std::string leader = rows.front().costs.front().strategy;
  for (auto row = rows.begin(); row != rows.end(); ++row) {
    const std::string& best = choice(*row, seconds).strategy;
    const auto next = row + 1 != rows.end() && row[1].bytes <= 2 * row->bytes ? row + 1 : row;
    const bool overtaken =
        replaces(*row, best, leader, seconds) && replaces(*next, best, leader, seconds);
    if (overtaken) {
      leader = best;
    }
    if (overtaken || text.empty()) {
      text += (text.empty() ? "" : ", ") + leader + " from " + perf::formatBytes(row->bytes);
    }
  }
  return text;
}

constexpr const char* adviceRule =
    "The `fastest` columns name the winner however narrow its lead is. The rest counts only a lead "
    "of over 10%, which must last to the next size where that is at most twice as large. Without "
    "such a lead, the cheaper set-up wins. Where they disagree, follow `used once` and `reused`.";

// Returns the advice for one direction. It is empty unless at least two strategies gave a figure at
// some size.
perf::Advice adviceFor(const std::string& direction, std::vector<SizeCosts> rows) {
  perf::Advice advice{
      "Which strategy is best for " + direction + " transfers?",
      adviceRule,
      {"size", "fastest-once", "fastest-reused", "uses-repay-pinned", "uses-repay-registered"}};
  rows.erase(std::remove_if(rows.begin(), rows.end(),
                            [](const SizeCosts& row) { return row.costs.size() < 2; }),
             rows.end());
  std::sort(rows.begin(), rows.end(),
            [](const SizeCosts& a, const SizeCosts& b) { return a.bytes < b.bytes; });
  for (const SizeCosts& row : rows) {
    advice.rows.push_back({perf::formatBytes(row.bytes), winner(row, usedOnce).strategy,
                           winner(row, reused).strategy, transfersToRepay(row, "pinned"),
                           transfersToRepay(row, "registered")});
  }
  if (!rows.empty()) {
    advice.answers = {"used once: " + crossovers(rows, usedOnce),
                      "reused: " + crossovers(rows, reused)};
  }
  return advice;
}

// Scripts read these lines by their direction and their columns, so they have a layout of their
// own.
std::vector<std::string> linesOf(const char* direction, const perf::Advice& advice) {
  const auto tableLine = [&](const std::vector<perf::Advice::Cell>& cells) {
    return perf::format("# %s %10s  %-14s %-14s %17s %22s", direction, cells[0].text.c_str(),
                        cells[1].text.c_str(), cells[2].text.c_str(), cells[3].text.c_str(),
                        cells[4].text.c_str());
  };
  std::vector<std::string> lines = {tableLine({advice.columns.begin(), advice.columns.end()})};
  for (const std::vector<perf::Advice::Cell>& row : advice.rows) {
    lines.push_back(tableLine(row));
  }
  for (const std::string& answer : advice.answers) {
    lines.push_back(perf::format("# %s %s", direction, answer.c_str()));
  }
  lines.push_back("# Rule: " + advice.rule);
  return lines;
}

// --- The cases ---

std::vector<SizeCosts> runDirection(perf::Suite& suite, const Direction& direction) {
  std::vector<SizeCosts> rows;
  for (const size_t bytes : suite.sizes(defaultSizes())) {
    SizeCosts& row = rows.emplace_back(SizeCosts{bytes, {}});
    for (const Strategy& strategy : strategies) {
      const perf::Name name = perf::Name{"transfer", perf::axis("direction", direction.name),
                                         perf::axis("strategy", strategy.name), bytes}
                                  .quickIf(bytes == 4_KiB || bytes == 4_MiB)
                                  .smokeIf(bytes >= smokeBytes(strategy));
      if (const auto result =
              suite.run(name, [&](perf::Case& c) { measure(c, strategy, direction, bytes); })) {
        row.costs.push_back(
            {strategy.name, result->seconds.median, result->metric("setup_ns") / 1e9});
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
    for (const Direction& direction : directions) {
      advice.push_back(adviceFor(direction.name, runDirection(suite, direction)));
    }
    for (size_t i = 0; i < advice.size(); ++i) {
      suite.advise(advice[i], linesOf(directions[i].name, advice[i]));
    }
  });
}
