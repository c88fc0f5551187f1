// Shows the NUMA node on which pinned memory lands under each memory policy, and measures the time
// that hipHostMalloc takes under that policy.
//
// The printed lines give the node of each page, and the result file has the time. The cases skip
// where the system refuses memory policies, or does not say where a page is.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <memory>

#include "perf/detail/numa.h"
#include "perf/perf.h"

namespace {

using perf::NumaMode;

constexpr size_t pageCount = 4;

struct Flags {
  const char* name;
  const char* heading;
  unsigned value;
  unsigned printed;  // the value that the lines print, which is ROCm's on every platform

  bool mapped() const { return (value & hipHostMallocMapped) != 0; }
};

constexpr Flags flagSets[] = {
    {"default", "Testing hipHostMallocDefault | hipHostMallocNumaUser........................",
     hipHostMallocDefault | hipHostMallocNumaUser, 0x20000000},
    {"mapped", "Testing hipHostMallocMapped | hipHostMallocNumaUser.........................",
     hipHostMallocMapped | hipHostMallocNumaUser, 0x20000002},
};

struct Policy {
  const char* name;
  const char* heading;
  NumaMode mode;
};

constexpr Policy policies[] = {{"default", "Testing MPOL_DEFAULT", NumaMode::local},
                               {"bind", "Testing MPOL_BIND", NumaMode::bind},
                               {"preferred", "Testing MPOL_PREFERRED", NumaMode::preferred},
                               {"interleave", "Testing MPOL_INTERLEAVE", NumaMode::interleave}};

struct Setting {
  const Flags& flags;
  const Policy& policy;
  int node;
  int device;
};

size_t pageBytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }
size_t blockBytes() { return pageCount * pageBytes(); }

using Owner = std::unique_ptr<void, void (*)(void*)>;

// Gets pages from mmap, because malloc could return pages that were placed under an earlier policy.
Owner freshPages() {
  void* data =
      mmap(nullptr, blockBytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  perf::skipUnless(data != MAP_FAILED, "mmap is out of memory");
  std::memset(data, 1, blockBytes());
  return {data, [](void* pages) { munmap(pages, blockBytes()); }};
}

Owner registration(void* data) {
  HIPCHECK(hipHostRegister(data, blockBytes(), hipHostRegisterMapped));
  return {data, [](void* pages) { HIPCHECK_LATER(hipHostUnregister(pages)); }};
}

void touch(void* pinned) {
  // On the host platform, hipHostMalloc pins nothing and may return pages that were placed under an
  // earlier policy. Dropping them makes Linux place them again.
  if (!perf::platform::isGpu) {
    madvise(pinned, blockBytes(), MADV_DONTNEED);
  }
  std::memset(pinned, 1, blockBytes());
}

using Nodes = std::array<int, pageCount>;

Nodes nodesOf(void* data) {
  Nodes nodes{};
  for (size_t page = 0; page < pageCount; ++page) {
    nodes[page] = perf::numaNodeOfPage(static_cast<char*>(data) + page * pageBytes());
  }
  return nodes;
}

std::string placementLine(const char* allocator, void* data, bool mapped, const Nodes& nodes) {
  std::string line = perf::format("Memory (%s) ret 0 at %p ", allocator, data);
  if (mapped) {
    void* onDevice = nullptr;
    HIPCHECK(hipHostGetDevicePointer(&onDevice, data, 0));
    line += perf::format("(dev %p) ", onDevice);
  }
  line += "is at node: ";
  for (const int node : nodes) {
    line += perf::format("%d ", node);
  }
  return line;
}

void verify(const Setting& setting, const Nodes& nodes) {
  for (size_t page = 0; page < pageCount; ++page) {
    if (nodes[page] != setting.node) {
      perf::fail(perf::format("Failed at %zu: the page is on node %d, not %d", page, nodes[page],
                              setting.node));
    }
  }
}

// Times hipHostMalloc, and returns the two lines that say which nodes the pages are on.
std::string measure(perf::Case& c, const Setting& setting) {
  const perf::DeviceScope scope(setting.device);
  // Let the runtime set up the device first, so that its own memory does not come under the policy.
  HIPCHECK(hipDeviceSynchronize());
  const perf::NumaPolicy policy(setting.policy.mode, setting.node);

  Owner pinned(nullptr, [](void* data) { HIPCHECK_LATER(hipHostFree(data)); });
  const auto pinnedNodes = [&] {
    touch(pinned.get());
    return nodesOf(pinned.get());
  };
  // Only MPOL_BIND guarantees the node, so only it is verified. The other policies use another node
  // when the chosen one is full.
  if (setting.policy.mode == NumaMode::bind) {
    c.expect([] {}, [&] { verify(setting, pinnedNodes()); });
  }
  c.setCounts({1, 20});
  const size_t bytes = blockBytes();
  c.timeCustom([&] {
    pinned.reset();
    void* data = nullptr;
    const double seconds =
        perf::secondsOf([&] { HIPCHECK(hipHostMalloc(&data, bytes, setting.flags.value)); });
    pinned.reset(data);
    return seconds;
  });

  const std::string pinnedLine =
      placementLine("hipHostMalloc", pinned.get(), setting.flags.mapped(), pinnedNodes());
  const Owner pages = freshPages();
  const Owner registered = registration(pages.get());
  return placementLine("malloc", pages.get(), true, nodesOf(pages.get())) + "\n" + pinnedLine;
}

// Returns the lines of the case, if it passed.
std::optional<std::string> run(perf::Suite& suite, const Setting& setting) {
  const perf::Name name = perf::Name{"numa", perf::axis("flags", setting.flags.name),
                                     perf::axis("policy", setting.policy.name),
                                     perf::axis("node", std::to_string(setting.node)).as("node{}"),
                                     perf::gpuAxis(setting.device)}
                              .quickIf(setting.device == perf::options().device);
  std::string placement;
  if (!suite.run(name, [&](perf::Case& c) { placement = measure(c, setting); })) {
    return std::nullopt;
  }
  return perf::format("set cpu %d, gpu %d, numaMode %d, hostMallocflags 0x%x\n", setting.node,
                      setting.device, static_cast<int>(setting.policy.mode),
                      setting.flags.printed) +
         placement;
}

std::string banner(const perf::Device& /*device*/) {
  return perf::format("Cpu count %zu, Gpu count %d, Page size %zu", perf::numaNodes().size(),
                      perf::deviceCount(), pageBytes());
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(banner, [](perf::Suite& suite) {
    for (const Flags& flags : flagSets) {
      bool flagsAnnounced = false;
      for (const Policy& policy : policies) {
        suite.setHeading(flagsAnnounced ? policy.heading
                                        : perf::format("%s\n%s", flags.heading, policy.heading));
        for (const int node : perf::numaNodes()) {
          for (int device = 0; device < perf::deviceCount(); ++device) {
            if (const auto lines = run(suite, {flags, policy, node, device})) {
              suite.print(*lines);
              flagsAnnounced = true;
            }
          }
        }
      }
    }
  });
}
