// Measures each call of virtual memory management, and the time to grow a buffer in steps by
// mapping more memory, beside moving it with hipMalloc or a pool. It ends with the cost of growing
// by 1 GiB.
//
// `virtual-memory` takes one block through its whole life in each sample, and times one of the
// calls. `grow` grows a buffer from nothing to 1 GiB in at most 512 steps, and `--sizes` gives
// its step.
//
// ROCm frees the memory only with its addresses, so there the row of hipMemAddressFree holds that
// cost. A runtime that never frees it, such as ROCm 6.4.0, has these cases skipped.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include <deque>

#include "../support/pool.h"

namespace {

using perf::Memory;

// --- The calls ---
//
// Virtual memory has three parts: addresses, physical memory, and the mapping that joins them. Each
// has a class that makes one call when it is constructed, and one when it is destroyed.

hipMemAllocationProp deviceProperties() {
  hipMemAllocationProp properties{};
  properties.type = hipMemAllocationTypePinned;
  properties.location = pools::locationOf(perf::device().id);
  return properties;
}

// Rounds a size up to one that the calls below accept. Skips the case if the device lacks them.
size_t roundToGranules(size_t bytes) {
  calls::skipUnlessSupported(perf::platform::getVirtualMemorySupport, "virtual memory management");
  const hipMemAllocationProp properties = deviceProperties();
  size_t granuleBytes = 0;
  HIPCHECK(hipMemGetAllocationGranularity(&granuleBytes, &properties,
                                          hipMemAllocationGranularityRecommended));
  return perf::roundUp(bytes, granuleBytes);
}

class Addresses : perf::NotCopied {
 public:
  explicit Addresses(size_t bytes) : bytes_(bytes) {
    HIPCHECK(hipMemAddressReserve(&data_, bytes, 0, nullptr, 0));
  }
  ~Addresses() { HIPCHECK_LATER(hipMemAddressFree(data_, bytes_)); }
  char* data() const { return static_cast<char*>(data_); }

 private:
  void* data_ = nullptr;
  size_t bytes_;
};

class PhysicalMemory : perf::NotCopied {
 public:
  explicit PhysicalMemory(size_t bytes) {
    const hipMemAllocationProp properties = deviceProperties();
    perf::checkAllocation(hipMemCreate(&handle_, bytes, &properties, 0), "hipMemCreate",
                          perf::Memory::device);
  }
  ~PhysicalMemory() { HIPCHECK_LATER(hipMemRelease(handle_)); }
  operator hipMemGenericAllocationHandle_t() const { return handle_; }

 private:
  hipMemGenericAllocationHandle_t handle_{};
};

class Mapping : perf::NotCopied {
 public:
  Mapping(char* data, size_t bytes, const PhysicalMemory& memory) : data_(data), bytes_(bytes) {
    HIPCHECK(hipMemMap(data, bytes, 0, memory, 0));
  }
  ~Mapping() { HIPCHECK_LATER(hipMemUnmap(data_, bytes_)); }

  // The device cannot use the mapping before this.
  void allowAccess() const {
    const hipMemAccessDesc access{pools::locationOf(perf::device().id),
                                  hipMemAccessFlagsProtReadWrite};
    HIPCHECK(hipMemSetAccess(data_, bytes_, &access, 1));
  }

 private:
  char* data_;
  size_t bytes_;
};

// Takes one block through its life, and returns whether its memory is free again afterwards.
bool memoryComesBack() {
  const size_t bytes = roundToGranules(perf::gpuOrCpu(32_MiB, 64_KiB));
  const size_t freeBefore = perf::freeDeviceBytes();
  {
    const Addresses addresses(bytes);
    const PhysicalMemory memory(bytes);
    Mapping(addresses.data(), bytes, memory).allowAccess();
  }
  return perf::freeDeviceBytes() + bytes > freeBefore;
}

// The samples would otherwise use up all of the device's memory. Another process may allocate
// during one trial, so there are two.
void skipIfMemoryLeaks() {
  static const bool leaks =
      perf::platform::releaseMayKeepMemory && !memoryComesBack() && !memoryComesBack();
  perf::skipUnless(!leaks, "needs a runtime whose hipMemRelease frees memory, unlike ROCm 6.4.0");
}

// --- The cost of each call ---

// Writes a new value each time, so that memory which an earlier pass left cannot pass the check.
class FillValue {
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
  bool checkable;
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
  skipIfMemoryLeaks();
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
  if (timed.checkable) {
    calls::verifyAtEnd(c, [&] {
      FillValue value;
      value.next();
      calls::regionAt(block.addresses->data(), bytes).poison({});
      value.write(block.addresses->data(), bytes, nullptr);
      value.check(block.addresses->data(), bytes);
    });
  }
  c.addMetric("mapped_mib", static_cast<double>(block.bytes) / 1_MiB);
  c.timeCustom(pass);
}

// --- The cost of growing a buffer ---

// A device buffer that can grow and keep what it holds.
class GrowingBuffer : perf::NotCopied {
 public:
  virtual ~GrowingBuffer() = default;

  // Returns the buffer's address, which may have changed. Work on stream() may use it at once.
  virtual char* grow(size_t oldBytes, size_t newBytes) = 0;
  // Makes the buffer empty. The stream must be idle.
  virtual void clear() = 0;
  virtual hipStream_t stream() const = 0;
};

// Reserves all its addresses in advance, and maps one more piece when it needs to. Nothing moves.
class MappedBuffer : public GrowingBuffer {
 public:
  MappedBuffer(size_t stepBytes, size_t steps)
      : pieceBytes_(roundToGranules(stepBytes)), allBytes_(steps * pieceBytes_) {
    skipIfMemoryLeaks();
    addresses_.emplace(allBytes_);
  }
  // A failed case may have left work on the stream, and unmapping would not wait for it.
  ~MappedBuffer() override { HIPCHECK_LATER(hipStreamSynchronize(stream_)); }

  char* grow(size_t /*oldBytes*/, size_t newBytes) override {
    if (const size_t mappedBytes = pieces_.size() * pieceBytes_; mappedBytes < newBytes) {
      pieces_.emplace_back(addresses_->data() + mappedBytes, pieceBytes_).mapping.allowAccess();
    }
    return addresses_->data();
  }
  void clear() override {
    pieces_.clear();
    if (perf::platform::releaseMayKeepMemory) {
      addresses_.emplace(allBytes_);  // Freeing the old addresses frees the memory.
    }
  }
  hipStream_t stream() const override { return stream_; }

 private:
  struct Piece {
    Piece(char* data, size_t bytes) : memory(bytes), mapping(data, bytes, memory) {}
    PhysicalMemory memory;
    Mapping mapping;
  };

  const size_t pieceBytes_;
  const size_t allBytes_;
  std::optional<Addresses> addresses_;
  const perf::Stream stream_{hipStreamNonBlocking};
  std::deque<Piece> pieces_;
};

// Allocates a larger block, copies the old one into it, and frees the old one.
class MovingBuffer : public GrowingBuffer {
 public:
  // The blocks come from a pool that keeps its freed memory, or else from hipMalloc.
  explicit MovingBuffer(bool pooled) {
    if (pooled) {
      pool_.emplace();
    }
  }

  char* grow(size_t oldBytes, size_t newBytes) override {
    void* data = nullptr;
    if (pool_) {
      perf::checkAllocation(hipMallocFromPoolAsync(&data, newBytes, *pool_, stream()),
                            "hipMallocFromPoolAsync", perf::Memory::device);
    } else {
      perf::checkAllocation(hipMalloc(&data, newBytes), "hipMalloc", perf::Memory::device);
    }
    const OwnedBlock old = std::exchange(block_, OwnedBlock(data, Free{this}));
    if (old) {
      HIPCHECK(hipMemcpyAsync(data, old.get(), oldBytes, hipMemcpyDeviceToDevice, stream()));
    }
    return static_cast<char*>(data);
  }
  void clear() override {
    block_.reset();
    if (pool_) {
      pool_->wait();
      perf::verifyThat(pool_->usedBytes() == 0, "a block was not freed");
    }
  }
  hipStream_t stream() const override { return pool_ ? pool_->stream() : stream_; }

 private:
  struct Free {
    void operator()(void* data) const {
      if (owner->pool_) {
        HIPCHECK_LATER(hipFreeAsync(data, owner->pool_->stream()));
      } else {
        HIPCHECK_LATER(hipStreamSynchronize(owner->stream_));
        HIPCHECK_LATER(hipFree(data));
      }
    }
    const MovingBuffer* owner;
  };
  using OwnedBlock = std::unique_ptr<void, Free>;

  const perf::Stream stream_{hipStreamNonBlocking};
  std::optional<pools::Pool> pool_;
  OwnedBlock block_{nullptr, Free{this}};
};

size_t stepsOf(size_t stepBytes) {
  return perf::repeats(perf::gpuOrCpu(std::clamp<size_t>(1_GiB / stepBytes, 2, 512), 2));
}

// The time covers growing the buffer from nothing, and writing each new part once.
void timeGrowing(perf::Case& c, GrowingBuffer&& buffer, size_t stepBytes) {
  const size_t totalBytes = stepsOf(stepBytes) * stepBytes;
  perf::skipUnlessRoomFor(Memory::device, 2 * totalBytes);
  FillValue value;
  char* data = nullptr;
  calls::verifyAtEnd(c, [&] { value.check(data, totalBytes); });
  c.addMetric("grown_mib", static_cast<double>(totalBytes) / 1_MiB);
  c.timeCustom([&] {
    buffer.clear();
    value.next();
    return perf::secondsOf([&] {
      for (size_t bytes = 0; bytes < totalBytes; bytes += stepBytes) {
        data = buffer.grow(bytes, bytes + stepBytes);
        value.write(data + bytes, stepBytes, buffer.stream());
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
  bool hasRows = false;
  for (const Step& step : steps) {
    for (const size_t bytes : suite.sizes({2_MiB, perf::gpuOrCpu(1_GiB, 16_MiB)})) {
      const perf::Name name{"virtual-memory", perf::axis("api", step.api), bytes};
      const auto measure = [&](perf::Case& c) { measureCall(c, step, bytes); };
      hasRows = suite.run(name.quickIf(bytes == 2_MiB), measure) || hasRows;
    }
  }
  if (hasRows && perf::platform::releaseMayKeepMemory) {
    perf::printNote(
        "on ROCm, the cost of freeing the memory is in hipMemAddressFree, not in hipMemRelease");
  }
  runGrowing(suite);
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite(declare);
}
