// Measures the bandwidth of filling each kind of memory from the host and from a kernel, and of
// checking it. In the printed lines of this program alone, a GB is 2^30 bytes.
//
// The host can reach device memory only through a large BAR, so those cases skip without one. Host
// fills have a warm-up, which keeps page faults out of the figure. After a kernel's fill, the check
// is timed twice: once by the host (`host_verify_ns`) and once by a kernel (`kernel_verify_ns`).

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

#include "perf/findings.h"
#include "perf/perf.h"

namespace {

using perf::Memory;

enum class Filler { host, kernel };

struct Group {
  const char* heading;
  const char* title;
  Memory memory;
  Filler filler;
};

constexpr Group groups[] = {
    {"large bar device memory host", "Largebar: host   fill", Memory::device, Filler::host},
    {"managed memory host", "Managed: host   fill", Memory::managed, Filler::host},
    {"managed memory kernel", "Managed: kernel fill", Memory::managed, Filler::kernel},
    {"coherent host memory host", "Host: host   fill", Memory::coherent, Filler::host},
    {"non-coherent host memory host", "Host: host   fill", Memory::nonCoherent, Filler::host},
    {"coherent host memory kernel", "Host: kernel fill", Memory::coherent, Filler::kernel},
    {"non-coherent host memory kernel", "Host: kernel fill", Memory::nonCoherent, Filler::kernel},
    {"fine grained device memory host", "ExtDevice: host   fill", Memory::fineGrained,
     Filler::host},
    {"fine grained device memory kernel", "ExtDevice: kernel fill", Memory::fineGrained,
     Filler::kernel},
};

constexpr perf::Counts onePass = {0, 1};
constexpr perf::Counts kernelCounts = {1, 10};

// --- The elements, and the two ways to fill them ---

// No right element consists of this byte. As an int it is -1, and no int of a buffer up to 2 GiB is
// negative. As a double it is NaN.
constexpr int poisonByte = 0xFF;

template <typename T>
__host__ __device__ T elementAt(size_t index) {
  if constexpr (std::is_same_v<T, int>) {
    return static_cast<int>(3 * index);
  } else {
    return 3.14159 * static_cast<double>(index);
  }
}

template <typename T>
struct Elements {
  T* data;
  size_t count;
};

template <typename T>
void hostFill(Elements<T> elements) {
  for (size_t i = 0; i < elements.count; ++i) {
    elements.data[i] = elementAt<T>(i);
  }
}

template <typename T>
__global__ void fillKernel(Elements<T> elements) {
  const size_t stride = size_t{gridDim.x} * blockDim.x;
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < elements.count; i += stride) {
    elements.data[i] = elementAt<T>(i);
  }
}

// Returns enough blocks to give each element its own thread, as far as a grid allows.
unsigned blocksFor(size_t count) {
  const size_t threads = std::min<size_t>(count, 1_GiB);
  return static_cast<unsigned>(perf::divideRoundingUp(threads, perf::options().threadsPerBlock));
}

// --- The two ways to check them ---

template <typename T>
std::string valueText(T value) {
  return std::is_same_v<T, int> ? std::to_string(value)
                                : perf::format("%g", static_cast<double>(value));
}

template <typename T>
void compareOnHost(const T* values, size_t firstIndex, size_t count) {
  for (size_t i = firstIndex; i < firstIndex + count; ++i) {
    if (const T value = values[i - firstIndex]; value != elementAt<T>(i)) {
      perf::fail(perf::format("hostVerify failed: i=%zu, data[i]=%s, expected=%s (offset %zu)", i,
                              valueText(value).c_str(), valueText(elementAt<T>(i)).c_str(),
                              i * sizeof(T)));
    }
  }
}

bool isDeviceMemory(perf::Memory memory) {
  return memory == perf::Memory::device || memory == perf::Memory::fineGrained;
}

// Checks the elements with the CPU. Each read of device memory through the BAR is a round trip
// across the link, so such memory is first copied with memcpy, which makes the widest reads.
template <typename T>
void hostVerify(Elements<T> elements, perf::Memory memory) {
  if (!isDeviceMemory(memory)) {
    compareOnHost(elements.data, 0, elements.count);
    return;
  }
  T chunk[4096];
  for (size_t first = 0; first < elements.count; first += std::size(chunk)) {
    const size_t count = std::min(std::size(chunk), elements.count - first);
    std::memcpy(chunk, elements.data + first, count * sizeof(T));
    compareOnHost(chunk, first, count);
    perf::reportProgress();
  }
}

template <typename T>
__global__ void verifyKernel(Elements<T> elements, perf::Findings* findings) {
  const size_t stride = size_t{gridDim.x} * blockDim.x;
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < elements.count; i += stride) {
    if (elements.data[i] != elementAt<T>(i)) {
      findings->reportBad(i);
    }
    if (i == 0) {
      findings->countLaunch();
    }
  }
}

// Checks the elements with a kernel. run() can be timed, and verify() then judges all its runs.
template <typename T>
class KernelCheck {
 public:
  explicit KernelCheck(Elements<T> elements) : elements_(elements) {
    findings_.clear();
    HIPCHECK(hipDeviceSynchronize());
  }

  void run() {
    HIP_LAUNCH(verifyKernel<T>, blocksFor(elements_.count), perf::options().threadsPerBlock,
               nullptr, elements_, findings_.get());
    HIPCHECK(hipDeviceSynchronize());
    ++launches_;
  }

  void verify() const {
    if (findings_.read().launches < launches_) {
      perf::fail("kernelVerify failed: the kernel did not run");
    }
    if (const std::optional<size_t> i = findings_.firstBadAfter(launches_)) {
      perf::fail(perf::format("kernelVerify failed:\nfailed at %zu: val=%s, expected=%s", *i,
                              valueText(elements_.data[*i]).c_str(),
                              valueText(elementAt<T>(*i)).c_str()));
    }
  }

 private:
  Elements<T> elements_;
  perf::DeviceFindings findings_;
  size_t launches_ = 0;
};

// --- The cases ---

template <typename T>
void measureHostFill(perf::Case& c, const perf::Buffer& buffer, Elements<T> elements) {
  c.setCounts({1, 1});
  buffer.setGuards();
  // The host writes the poison, so that managed pages stay on the host, where the warm-up put them.
  const auto poison = [&](size_t begin, size_t end) {
    std::memset(elements.data + begin, poisonByte, (end - begin) * sizeof(T));
  };
  const auto compare = [&](size_t begin, size_t end) {
    compareOnHost(elements.data + begin, begin, end - begin);
  };
  const auto verify = [&] {
    if (isDeviceMemory(buffer.place().memory)) {
      KernelCheck<T> check(elements);
      check.run();
      check.verify();
    } else {
      perf::inParallel(elements.count, compare);
    }
    buffer.checkGuards();
  };
  c.expect([&] { perf::inParallel(elements.count, poison); }, verify);
  c.timeOnHost([&] { hostFill(elements); });
}

template <typename T>
void measureKernelFill(perf::Case& c, const perf::Buffer& buffer, Elements<T> elements) {
  c.setCounts(kernelCounts);
  // A kernel writes the poison, so that managed pages stay on the device.
  c.expect([&] { buffer.poison(perf::Content::repeating(uint8_t{poisonByte}).inverse()); },
           [&] {
             c.timeAlso("host_verify", onePass,
                        [&] { hostVerify(elements, buffer.place().memory); });
             KernelCheck<T> check(elements);
             c.timeAlso("kernel_verify", kernelCounts, [&] { check.run(); });
             check.verify();
             buffer.checkGuards();
           });
  c.timeOnHost([&] {
    HIP_LAUNCH(fillKernel<T>, blocksFor(elements.count), perf::options().threadsPerBlock, nullptr,
               elements);
    HIPCHECK(hipDeviceSynchronize());
  });
}

perf::Path pathOf(const Group& group) {
  const bool byHost = group.filler == Filler::host;
  if (group.memory == Memory::managed) {
    return byHost ? perf::Path::hostMemory : perf::Path::other;
  }
  if (perf::isHostMemory(group.memory) != byHost) {
    return perf::Path::link;
  }
  return byHost ? perf::Path::hostMemory : perf::Path::deviceMemory;
}

template <typename T>
void measure(perf::Case& c, const Group& group, size_t bytes) {
  perf::skipUnless(!isDeviceMemory(group.memory) || perf::device().properties.isLargeBar != 0,
                   "needs a large BAR, through which the host can reach device memory");
  perf::skipUnless(bytes >= sizeof(T), "the size holds no element");
  const size_t count = bytes / sizeof(T);
  const perf::Buffer buffer(group.memory, count * sizeof(T));
  c.setTraffic({buffer.bytes(), pathOf(group), buffer.bytes()});
  const auto measureFill = group.filler == Filler::host ? measureHostFill<T> : measureKernelFill<T>;
  measureFill(c, buffer, {buffer.data<T>(), count});
}

// --- The printed lines ---

std::string lineOf(const Group& group, const perf::Result& result) {
  const double gibibytes = static_cast<double>(result.traffic.bytes) / 1_GiB;
  const auto cost = [&](double seconds) {
    return perf::format("cost %10g s in bandwidth %10g [GB/s]", seconds, gibibytes / seconds);
  };
  std::string line =
      perf::format("%s [%7g GB]: ", group.title, gibibytes) + cost(result.seconds.median);
  if (group.filler == Filler::kernel) {
    line += ", hostVerify " + cost(result.metric("host_verify_ns") / 1e9);
    line += ", kernelVerify " + cost(result.metric("kernel_verify_ns") / 1e9);
  }
  return line;
}

bool hasFineGrainedMemory() {
  try {
    const perf::Allocation trial(Memory::fineGrained, 1);
    return true;
  } catch (const perf::Skip& skip) {
    perf::printNote(std::string("no fine-grained device memory: ") + skip.what());
    return false;
  }
}

std::string infoLine(const perf::Device& device) {
  return perf::format(
      "Info: running on device: id: %d, bus: 0x%d %s with %d CUs, large bar: %d, managed memory: "
      "%d, DeviceMallocFinegrained: %d",
      device.id, device.properties.pciBusID, device.name.c_str(), device.computeUnits,
      device.properties.isLargeBar, device.properties.managedMemory,
      hasFineGrainedMemory() ? 1 : 0);
}

template <typename T>
void runType(perf::Suite& suite, const char* typeName) {
  bool typeAnnounced = false;
  for (const Group& group : groups) {
    bool groupAnnounced = false;
    const char* filler = group.filler == Filler::host ? "host" : "kernel";
    const char* memory = group.memory == Memory::device ? "large-bar" : perf::nameOf(group.memory);
    const bool readsThroughBar = isDeviceMemory(group.memory) && group.filler == Filler::kernel;
    for (const size_t bytes : suite.sizes({128_MiB, 256_MiB, 512_MiB, 1_GiB, 2_GiB})) {
      const perf::Name name =
          perf::Name{"fill", perf::axis("type", typeName), perf::axis("memory", memory),
                     perf::axis("filler", filler), bytes}
              .quickIf(bytes == 128_MiB && !readsThroughBar);
      std::string info;
      const auto result = suite.run(name, [&](perf::Case& c) {
        measure<T>(c, group, bytes);
        info = typeAnnounced ? "" : infoLine(perf::device());
      });
      if (result) {
        if (!std::exchange(typeAnnounced, true)) {
          suite.print(perf::format("Test %s\n", typeName) + info);
        }
        if (!std::exchange(groupAnnounced, true)) {
          suite.print(perf::format("Test %s filling", group.heading));
        }
        suite.print(lineOf(group, *result));
      }
    }
  }
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(nullptr, [](perf::Suite& suite) {
    runType<int>(suite, "int");
    runType<double>(suite, "double");
  });
}
