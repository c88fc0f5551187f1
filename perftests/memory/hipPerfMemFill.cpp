// Measures the bandwidth of filling each kind of memory from the host and from a kernel, and of
// checking it. In the printed lines of this program alone, a GB is 2^30 bytes.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <cstring>
#include <utility>

#include "../support/bandwidth/fill_elements.h"

namespace {

using namespace bandwidth;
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
template <typename T>
__global__ void fillKernel(Elements<T> elements) {
  const size_t stride = size_t{gridDim.x} * blockDim.x;
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < elements.count; i += stride) {
    elements.data[i] = elementAt<T>(i);
  }
}

template <typename T>
void hostFill(Elements<T> elements) {
  for (size_t i = 0; i < elements.count; ++i) {
    elements.data[i] = elementAt<T>(i);
  }
}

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
      check.conclude();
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
             check.conclude();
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

std::string lineOf(const Group& group, const perf::Result& result) {
  const double gibibytes = static_cast<double>(result.traffic.bytes) / 1_GiB;
  const auto cost = [&](double seconds) {
    return perf::format("cost %10g s in bandwidth %10g [GB/s]", seconds, gibibytes / seconds);
  };
  std::string line =
      perf::format("%s [%7g GB]: ", group.title, gibibytes) + cost(result.seconds.median);
  if (group.filler == Filler::kernel) {
    line += ", hostVerify " + cost(result.counter("host_verify_ns") / 1e9);
    line += ", kernelVerify " + cost(result.counter("kernel_verify_ns") / 1e9);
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
