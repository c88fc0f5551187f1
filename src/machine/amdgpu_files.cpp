// The sensors of an AMD GPU, from the files that the kernel's amdgpu driver keeps in /sys.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <utility>
#include <vector>

#include "machine/sensors.h"
#include "machine/sysfs.h"
#include "perf/detail/text.h"

namespace perf {
namespace {
namespace amdgpu {

namespace fs = std::filesystem;

// A folder may be absent, and a process's folder may vanish while it is read.
std::vector<fs::path> entriesOf(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    entries.push_back(entry->path());
  }
  return entries;
}

// The file has a line for each clock level, such as "1: 1700Mhz *".
std::optional<double> highestLevel(const fs::path& file) {
  std::optional<double> highest;
  std::ifstream levels(file);
  std::string label;
  std::string rest;
  for (double megahertz = 0; levels >> label >> megahertz && std::getline(levels, rest);) {
    highest = std::max(highest.value_or(0), megahertz);
  }
  return highest;
}

// Returns the number by which KFD, the compute driver, knows the GPU at this address.
std::optional<double> kfdId(const fs::path& kfd, const std::string& pciAddress) {
  for (const fs::path& node : entriesOf(kfd / "topology/nodes")) {
    std::map<std::string, uint64_t> properties;
    std::ifstream file(node / "properties");
    for (std::string name; file >> name;) {
      file >> properties[name];
    }
    const auto domain = static_cast<unsigned>(properties["domain"]);
    const auto place = static_cast<unsigned>(properties["location_id"]);
    if (format("%04x:%02x:%02x.%x", domain, (place >> 8) & 255, (place >> 3) & 31, place & 7) ==
        pciAddress) {
      return numberIn(node / "gpu_id");
    }
  }
  return std::nullopt;
}

// The start of gpu_metrics, a binary table whose layout differs in each revision. The offsets come
// from the structures gpu_metrics_v1_3 and _v1_6 to _v1_8 in the kernel's kgd_pp_interface.h.
class Metrics {
 public:
  explicit Metrics(const fs::path& file) {
    if (!std::ifstream(file, std::ios::binary).read(bytes_.data(), sizeof(bytes_))) {
      bytes_ = {};
    }
  }
  bool isRevision(int major, int minor) const { return bytes_[2] == major && bytes_[3] == minor; }
  template <typename Field>
  Field at(size_t offset) const {
    Field field;
    std::memcpy(&field, &bytes_[offset], sizeof(field));
    return field;
  }

 private:
  std::array<char, 120> bytes_ = {};
};

struct Limits {
  bool temperature = false;
  bool hotspot = false;
  bool power = false;
};

// Revision 1.3 has a bit for each limit that holds at this moment.
std::optional<Limits> limitsNow(const Metrics& metrics) {
  const auto bits = metrics.at<uint64_t>(112);
  if (bits == UINT64_MAX) {  // The driver fills a field that the GPU lacks with ones.
    return std::nullopt;
  }
  constexpr uint64_t powerAndCurrent = 0xffff'ffff;
  constexpr uint64_t temperatures = 0xffffULL << 32;
  constexpr uint64_t hotspot = 1ULL << 36;
  // RDNA 3 and 4 set the hotspot's bit even when they are cold.
  const bool isHot = metrics.at<uint16_t>(6) >= 90;
  return Limits{(bits & temperatures & ~hotspot) != 0, (bits & hotspot) != 0 && isHot,
                (bits & powerAndCurrent) != 0};
}

// Revisions 1.6 to 1.8 count the firmware's cycles, and those in which each limit held.
struct Cycles {
  uint32_t all, processorHot, power, socketHot, regulatorHot, memoryHot;
};

Limits limitsBetween(const Cycles& before, const Cycles& after) {
  // A limit counts if it held for more than a tenth of the time.
  const auto held = [&](uint32_t Cycles::*count) {
    return after.*count - before.*count > (after.all - before.all) / 10;
  };
  return {held(&Cycles::processorHot) || held(&Cycles::socketHot) || held(&Cycles::regulatorHot) ||
              held(&Cycles::memoryHot),
          false, held(&Cycles::power)};
}

class Files : public Sensors {
 public:
  Files(fs::path device, const fs::path& sys, const std::string& pciAddress)
      : device_(std::move(device)),
        module_(sys / "module/amdgpu"),
        kfd_(sys / "class/kfd/kfd"),
        id_(kfdId(kfd_, pciAddress)) {
    const std::vector<fs::path> monitors = entriesOf(device_ / "hwmon");
    monitor_ = monitors.empty() ? device_ / "hwmon" : monitors.front();
    readLimits();  // Counters start from here.
  }

  // Only a driver that was installed apart from the kernel has a version of its own.
  GpuIdentity identity() override {
    const std::string id = wordIn(device_ / "unique_id");
    return {id.empty() ? "" : "GPU-" + id, wordIn(module_ / "version")};
  }

  GpuState state() override {
    GpuState state;
    state.coreMegahertz = numberIn(monitor_ / "freq1_input", 1e6);
    state.maxCoreMegahertz = highestLevel(device_ / "pp_dpm_sclk");
    state.memoryMegahertz = numberIn(monitor_ / "freq2_input", 1e6);
    // The first is the hotspot, and the second the chip's edge.
    state.celsius = either("temp2_input", "temp1_input", 1e3);
    state.watts = either("power1_input", "power1_average", 1e6);
    state.powerCapWatts = numberIn(monitor_ / "power1_cap", 1e6);
    return state;
  }

  std::optional<double> defaultPowerCapWatts() override {
    return numberIn(monitor_ / "power1_cap_default", 1e6);
  }

  // Each file has lines such as "ue: 0" and "ce: 3", for the memory controller or the compute
  // units.
  std::optional<ErrorCounts> errorCounts() override {
    std::map<std::string, double> sums;
    for (const char* name : {"umc_err_count", "gfx_err_count"}) {
      std::ifstream file(device_ / "ras" / name);
      std::string kind;
      for (double count = 0; file >> kind >> count;) {
        sums[kind] += count;
      }
    }
    return sums.empty() ? std::nullopt : std::optional(ErrorCounts{sums["ce:"], sums["ue:"]});
  }

  std::string throttling() override {
    const Limits limits = readLimits().value_or(Limits{});
    if (limits.temperature || (limits.hotspot && state().coreClockIsLow())) {
      return "its temperature";
    }
    if (!limits.power) {
      return "";
    }
    // Some cards report a power limit under a light load too, when their clock is low anyway.
    const GpuState now = state();
    const bool nearCap = now.watts && now.powerCapWatts && *now.watts >= 0.9 * *now.powerCapWatts;
    return nearCap && now.coreClockIsLow() ? byPowerCap : "";
  }

  bool knowsThrottling() override { return readLimits().has_value(); }

  std::optional<double> busyPercent() override { return numberIn(device_ / "gpu_busy_percent"); }

  // A process opens every GPU that it can see, but has queues only on those that it uses.
  std::optional<int> processes() override {
    std::error_code error;
    if (!id_ || !fs::is_directory(kfd_ / "proc", error)) {
      return std::nullopt;
    }
    const auto isHere = [&](const fs::path& queue) { return numberIn(queue / "gpuid") == id_; };
    int count = 0;
    for (const fs::path& process : entriesOf(kfd_ / "proc")) {
      const std::vector<fs::path> queues = entriesOf(process / "queues");
      count += std::any_of(queues.begin(), queues.end(), isHere) ? 1 : 0;
    }
    return count;
  }

 private:
  std::optional<double> either(const char* first, const char* second, double divisor) const {
    const std::optional<double> number = numberIn(monitor_ / first, divisor);
    return number ? number : numberIn(monitor_ / second, divisor);
  }

  std::optional<Limits> readLimits() {
    const Metrics metrics(device_ / "gpu_metrics");
    if (metrics.isRevision(1, 3)) {
      return limitsNow(metrics);
    }
    if (!metrics.isRevision(1, 6) && !metrics.isRevision(1, 7) && !metrics.isRevision(1, 8)) {
      return std::nullopt;
    }
    const auto now = metrics.at<Cycles>(metrics.isRevision(1, 6) ? 32 : 40);
    return limitsBetween(std::exchange(cycles_, now).value_or(now), now);
  }

  fs::path device_;
  fs::path module_;
  fs::path kfd_;
  std::optional<double> id_;
  fs::path monitor_;
  std::optional<Cycles> cycles_;
};

}  // namespace amdgpu
}  // namespace

std::unique_ptr<Sensors> openAmdgpuFiles(const std::string& pciAddress, const std::string& root) {
  const auto sys = std::filesystem::path(root) / "sys";
  const auto device = sys / "bus/pci/devices" / pciAddress;
  std::error_code absent;
  if (std::filesystem::read_symlink(device / "driver", absent).filename() != "amdgpu") {
    return nullptr;
  }
  return std::make_unique<amdgpu::Files>(device, sys, pciAddress);
}

}  // namespace perf
