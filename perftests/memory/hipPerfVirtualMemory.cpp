// Measures each call of virtual memory management, and the time to grow a buffer in steps by
// mapping more memory, beside moving it with hipMalloc or a pool. It ends with the cost of growing
// by 1 GiB.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/virtual_memory/growing.h"

namespace {

using namespace virtual_memory;
using perf::Memory;

// Writes a new value each time, so that memory which an earlier pass left cannot pass the check.
class Marker {
 public:
  void next() { value_ = value_ % 200 + 1; }
  void write(char* data, size_t bytes, hipStream_t stream) const {
    HIPCHECK(hipMemsetAsync(data, value_, bytes, stream));
  }
  void check(char* data, size_t bytes) const {
    calls::regionAt(data, bytes).check(perf::Content::repeating(static_cast<uint8_t>(value_)));
  }

 private:
  int value_ = 0;
};

struct Block {
  size_t bytes;
  std::optional<Addresses> addresses = std::nullopt;
  std::optional<PhysicalMemory> memory = std::nullopt;
  std::optional<Mapping> mapping = std::nullopt;
};

struct Step {
  const char* api;
  bool builds;
  void (*take)(Block&);
};

// A pass takes all these steps, and times one of them. It ends with a block that can be used.
constexpr Step steps[] = {
    {"hipMemUnmap", false, [](Block& b) { b.mapping.reset(); }},
    {"hipMemRelease", false, [](Block& b) { b.memory.reset(); }},
    {"hipMemAddressFree", false, [](Block& b) { b.addresses.reset(); }},
    {"hipMemAddressReserve", true, [](Block& b) { b.addresses.emplace(b.bytes); }},
    {"hipMemCreate", true, [](Block& b) { b.memory.emplace(b.bytes); }},
    {"hipMemMap", true,
     [](Block& b) { b.mapping.emplace(b.addresses->data(), b.bytes, *b.memory); }},
    {"hipMemSetAccess", true, [](Block& b) { b.mapping->allowAccess(); }},
};

void measureCall(perf::Case& c, const Step& timed, size_t bytes) {
  Block block{roundToGranules(bytes)};
  perf::skipUnlessRoomFor(Memory::device, block.bytes);
  const auto pass = [&] {
    double timedSeconds = 0;
    for (const Step& step : steps) {
      const double seconds = perf::secondsOf([&] { step.take(block); });
      timedSeconds = &step == &timed ? seconds : timedSeconds;
    }
    return timedSeconds;
  };
  pass();
  // A call that takes something away leaves nothing to check, so its case is flagged `unverified`.
  if (timed.builds) {
    calls::verifyAtEnd(c, [&] {
      Marker marker;
      marker.next();
      calls::regionAt(block.addresses->data(), bytes).poison({});
      marker.write(block.addresses->data(), bytes, nullptr);
      marker.check(block.addresses->data(), bytes);
    });
  }
  c.addMetric("mapped_mib", static_cast<double>(block.bytes) / 1_MiB);
  c.timeCustom(pass);
}

size_t stepsOf(size_t stepBytes) {
  return perf::repeats(perf::gpuOrCpu(std::clamp<size_t>(1_GiB / stepBytes, 2, 512), 2));
}

// The time covers growing the buffer from nothing, and writing each new part once.
void timeGrowing(perf::Case& c, GrowingBuffer&& buffer, size_t stepBytes) {
  const size_t totalBytes = stepsOf(stepBytes) * stepBytes;
  perf::skipUnlessRoomFor(Memory::device, 2 * totalBytes);
  Marker marker;
  char* data = nullptr;
  calls::verifyAtEnd(c, [&] { marker.check(data, totalBytes); });
  c.addMetric("grown_mib", static_cast<double>(totalBytes) / 1_MiB);
  c.timeCustom([&] {
    buffer.clear();
    marker.next();
    return perf::secondsOf([&] {
      for (size_t bytes = 0; bytes < totalBytes; bytes += stepBytes) {
        data = buffer.grow(bytes, bytes + stepBytes);
        marker.write(data + bytes, stepBytes, buffer.stream());
      }
      HIPCHECK(hipStreamSynchronize(buffer.stream()));
    });
  });
}

struct Way {
  const char* name;
  void (*measure)(perf::Case&, size_t stepBytes);
};

constexpr Way ways[] = {
    {"map",
     [](perf::Case& c, size_t step) { timeGrowing(c, MappedBuffer(step, stepsOf(step)), step); }},
    {"malloc-copy", [](perf::Case& c, size_t step) { timeGrowing(c, MovingBuffer(false), step); }},
    {"pool-copy", [](perf::Case& c, size_t step) { timeGrowing(c, MovingBuffer(true), step); }},
};

void runGrowing(perf::Suite& suite) {
  perf::Advice advice{
      "What does it cost to grow a device buffer in steps?",
      std::string(perf::clearLeadRule) + " The pool has kept the memory of earlier passes.",
      {"step", "grown-by", ways[0].name, ways[1].name, ways[2].name, "best"}};
  constexpr size_t quickBytes = perf::gpuOrCpu(128_MiB, 4_MiB);
  for (const size_t stepBytes : suite.sizes({2_MiB, perf::gpuOrCpu(16_MiB, 3_MiB), quickBytes})) {
    std::vector<perf::Contender> contenders;
    std::vector<perf::Advice::Cell> row = {perf::formatBytes(stepBytes),
                                           perf::formatBytes(stepsOf(stepBytes) * stepBytes)};
    for (const Way& way : ways) {
      const perf::Name name{"grow", perf::axis("way", way.name),
                            perf::axis("step", stepBytes, "B")};
      const auto result = suite.run(name.quickIf(stepBytes == quickBytes),
                                    [&](perf::Case& c) { way.measure(c, stepBytes); });
      row.emplace_back(result ? perf::formatSeconds(result->seconds.median) : "-");
      if (result) {
        contenders.push_back({way.name, *result});
      }
    }
    if (!contenders.empty()) {
      row.push_back(contenders.size() > 1 ? perf::bestWay(contenders) : "-");
      advice.rows.push_back(row);
    }
  }
  suite.advise(advice);
}

void declare(perf::Suite& suite) {
  for (const Step& step : steps) {
    for (const size_t bytes : suite.sizes({2_MiB, perf::gpuOrCpu(1_GiB, 16_MiB)})) {
      const perf::Name name{"virtual-memory", perf::axis("api", step.api), bytes};
      suite.run(name.quickIf(bytes == 2_MiB), [&](perf::Case& c) { measureCall(c, step, bytes); });
    }
  }
  runGrowing(suite);
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite(declare);
}
