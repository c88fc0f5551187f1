// Measures what it costs when the pages of managed memory move: by page faults, by a prefetch, or
// not at all after advice. It also tries ordinary memory where kernels can reach that. It ends with
// what prefetching and advice gain.
//
// The data is verified, but not where the pages lie, because a runtime is free to ignore a hint.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include "../support/transfers/link_copy.h"

namespace {

using perf::Memory;

// The host touches one word of each page. That moves the page, and leaves the speed of one CPU core
// out of the figure.
constexpr size_t wordsPerPage = 4_KiB / sizeof(uint64_t);

enum class Hint {
  none,        // Page faults move the pages. On AMD that needs HSA_XNACK=1.
  prefetch,    // hipMemPrefetchAsync moves them, within the time.
  stayOnHost,  // hipMemAdvise keeps them on the host, and the kernel reaches them across the link.
  readMostly,  // hipMemAdvise lets each side keep a copy, if the driver heeds it.
  pageable,    // The memory is from malloc.
};

// The memory that the host and the device share, with a hint applied to it.
struct Shared {
  Shared(Hint hint, size_t bytes)
      : hint(supported(hint)),
        bytes(bytes),
        pages(perf::divideRoundingUp(bytes / sizeof(uint64_t), wordsPerPage)),
        memory(hint == Hint::pageable ? Memory::pageable : Memory::managed, bytes),
        region(hint == Hint::pageable ? Memory::pageable : Memory::managed, memory.data(), bytes, 0,
               0) {
    perf::skipUnless(pages > 0, "needs at least 8 bytes");
    const int device = perf::device().id;
    if (hint == Hint::stayOnHost) {
      HIPCHECK(
          hipMemAdvise(memory.data(), bytes, hipMemAdviseSetPreferredLocation, hipCpuDeviceId));
      HIPCHECK(hipMemAdvise(memory.data(), bytes, hipMemAdviseSetAccessedBy, device));
    } else if (hint == Hint::readMostly) {
      HIPCHECK(hipMemAdvise(memory.data(), bytes, hipMemAdviseSetReadMostly, device));
    }
  }

  static Hint supported(Hint hint) {
    const hipDeviceProp_t& properties = perf::device().properties;
    perf::skipUnless(properties.concurrentManagedAccess != 0,
                     "needs managed memory that can be prefetched");
    perf::skipUnless(hint != Hint::pageable || properties.pageableMemoryAccess != 0,
                     "needs a device whose kernels can reach pageable memory");
    if (const char* setting = perf::platform::pageFaultSwitch;
        setting != nullptr && hint == Hint::none) {
      perf::skipUnless(properties.pageableMemoryAccess != 0,
                       std::string("needs kernels that take page faults, which needs ") + setting);
    }
    return hint;
  }

  uint64_t& firstWordOf(size_t page) const { return memory.data<uint64_t>()[page * wordsPerPage]; }

  void prefetch(int device) const {
    HIPCHECK(hipMemPrefetchAsync(memory.data(), bytes, device, stream));
  }
  void wait() const { HIPCHECK(hipStreamSynchronize(stream)); }

  // Puts the pages where a pass starts, outside its time.
  void placeOn(int device) const {
    if (hint != Hint::stayOnHost && hint != Hint::pageable) {
      prefetch(device);
      wait();
    }
  }

  // Runs a kernel on the pages, and waits for it. With the hint `prefetch`, the pages first go to
  // the device and then come back, as far as the two flags say.
  void onDevice(bool fetch, const perf::Action& launch, bool giveBack) const {
    if (hint == Hint::prefetch && fetch) {
      prefetch(perf::device().id);
    }
    launch();
    if (hint == Hint::prefetch && giveBack) {
      prefetch(hipCpuDeviceId);
    }
    wait();
  }

  void launchCopy(void* dst, const void* src) const {
    transfers::launchLinkCopy({{dst, src}}, bytes, 8 * perf::device().computeUnits, stream);
  }

  void readOnHost(const perf::Content& content) const {
    for (size_t page = 0; page < pages; ++page) {
      perf::verifyThat(firstWordOf(page) == content.word(page * wordsPerPage),
                       "the host read a wrong word");
    }
  }

  const Hint hint;
  const size_t bytes;
  const size_t pages;
  const perf::Allocation memory;
  const perf::Region region;
  const perf::Stream stream{hipStreamNonBlocking};
};

// The host has written the pages, and a kernel reads them all.
void toDevice(perf::Case& c, const Shared& shared) {
  const perf::Content content = perf::Content::newPattern();
  const perf::Buffer dst(Memory::device, shared.bytes);
  shared.region.fill(content);
  c.expectFill(dst, content);
  c.setTraffic({shared.bytes, perf::Path::link});
  c.timeCustom([&] {
    shared.placeOn(hipCpuDeviceId);
    for (size_t page = 0; page < shared.pages; ++page) {
      shared.firstWordOf(page) = content.word(page * wordsPerPage);
    }
    return perf::secondsOf([&] {
      shared.onDevice(
          true, [&] { shared.launchCopy(dst.data(), shared.memory.data()); }, false);
    });
  });
}

// A kernel writes all the pages, and the host reads them.
void toHost(perf::Case& c, const Shared& shared) {
  const perf::Content content = perf::Content::newPattern();
  const perf::Buffer src(Memory::device, shared.bytes);
  src.fill(content);
  c.expectFill(shared.region, content);
  c.setTraffic({shared.bytes, perf::Path::link});
  c.timeCustom([&] {
    shared.placeOn(perf::device().id);
    return perf::secondsOf([&] {
      shared.onDevice(
          false, [&] { shared.launchCopy(shared.memory.data(), src.data()); }, true);
      shared.readOnHost(content);
    });
  });
}

__global__ void countOnEachPage(uint64_t* words, size_t pages) {
  if (const size_t page = size_t{blockIdx.x} * blockDim.x + threadIdx.x; page < pages) {
    ++words[page * wordsPerPage];
  }
}

// The device and then the host write to every page.
void pingPong(perf::Case& c, const Shared& shared) {
  uint64_t turns = 0;
  const auto reset = [&] {
    turns = 0;
    for (size_t page = 0; page < shared.pages; ++page) {
      shared.firstWordOf(page) = 0;
    }
  };
  reset();
  c.expect(reset, [&] {
    for (size_t page = 0; page < shared.pages; ++page) {
      perf::verifyThat(shared.firstWordOf(page) == turns, "a page has missed a write");
    }
  });
  const auto launch = [&] {
    HIP_LAUNCH(countOnEachPage, perf::divideRoundingUp(shared.pages, 64), 64, shared.stream,
               shared.memory.data<uint64_t>(), shared.pages);
  };
  c.timeOnHost([&] {
    shared.onDevice(true, launch, true);
    for (size_t page = 0; page < shared.pages; ++page) {
      ++shared.firstWordOf(page);
    }
    turns += 2;
  });
}

// The device and then the host read the pages, and neither writes.
void bothRead(perf::Case& c, const Shared& shared) {
  const perf::Content content = perf::Content::newPattern();
  const perf::Buffer dst(Memory::device, shared.bytes);
  shared.region.fill(content);
  c.expect([&] { dst.poison(content); }, [&] { dst.check(content); });
  c.timeOnHost([&] {
    shared.onDevice(
        true, [&] { shared.launchCopy(dst.data(), shared.memory.data()); }, true);
    shared.readOnHost(content);
  });
}

struct Pattern {
  const char* name;
  void (*measure)(perf::Case&, const Shared&);
  size_t smallBytes;
  bool quick;
};

constexpr size_t quickBytes = perf::gpuOrCpu(16_MiB, 64_KiB);
constexpr Pattern patterns[] = {{"to-device", toDevice, quickBytes, true},
                                {"to-host", toHost, quickBytes, true},
                                {"ping-pong", pingPong, 4_KiB, false},
                                {"both-read", bothRead, quickBytes, false}};

constexpr std::pair<const char*, Hint> hints[] = {{"faults", Hint::none},
                                                  {"prefetch", Hint::prefetch},
                                                  {"stay-on-host", Hint::stayOnHost},
                                                  {"read-mostly", Hint::readMostly},
                                                  {"pageable", Hint::pageable}};

perf::Advice::Cell gainOfPrefetch(const std::vector<perf::Contender>& contenders) {
  const perf::Result* faults = perf::findWay(contenders, "faults");
  const perf::Result* prefetch = perf::findWay(contenders, "prefetch");
  if (faults == nullptr || prefetch == nullptr) {
    return "-";
  }
  const std::string times = perf::format("%.1f", faults->seconds.median / prefetch->seconds.median);
  return perf::effectOf(*prefetch, *faults, times, times);
}

void declare(perf::Suite& suite) {
  perf::Advice advice{
      "How many times as fast is a prefetch as page faults, and which hint is best?",
      std::string(perf::clearLeadRule) +
          " A kernel goes through the data once in each pass, and one that does so many times "
          "gains more from moving it. `ping-pong` writes one word of each page. " +
          (perf::platform::readMostlyMakesCopies
               ? "After `read-mostly`, both sides already have a copy."
               : "This driver ignores `read-mostly`, so that gives neither side a copy."),
      {"pattern", "size", "prefetch-gain", "best"}};
  for (const Pattern& pattern : patterns) {
    for (const size_t bytes : suite.sizes({pattern.smallBytes, perf::gpuOrCpu(256_MiB, 1_MiB)})) {
      std::vector<perf::Contender> contenders;
      for (const auto& [hintName, hint] : hints) {
        if (hint == Hint::readMostly && pattern.measure != bothRead) {
          continue;
        }
        const perf::Name name{"managed", perf::axis("pattern", pattern.name),
                              perf::axis("hint", hintName), bytes};
        const bool quick = pattern.quick && bytes == quickBytes && hint <= Hint::prefetch;
        if (const auto result = suite.run(name.quickIf(quick), [&, hint = hint](perf::Case& c) {
              c.setPoisonTwice();
              pattern.measure(c, Shared(hint, bytes));
            })) {
          contenders.push_back({hintName, *result});
        }
      }
      if (contenders.size() > 1) {
        advice.rows.push_back({pattern.name, perf::formatBytes(bytes), gainOfPrefetch(contenders),
                               perf::bestWay(contenders)});
      }
    }
  }
  suite.advise(advice);
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite(declare);
}
