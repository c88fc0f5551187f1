// The sensors of an AMD GPU, from the files that the kernel's amdgpu driver keeps in /sys.
#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <utility>
#include <vector>

#include "machine/amdgpu_metrics.h"
#include "machine/pci_link.h"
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

// A GPU or a partition of one, as KFD, the compute driver, describes it.
struct KfdNode {
  std::optional<double> id;
  std::string pciAddress;
  uint64_t model = 0;
  uint64_t chip = 0;  // 110000 stands for gfx1100
  uint64_t hive = 0;  // xGMI joins the GPUs that have the same number, unless that is 0

  std::string card() const { return pciAddress.substr(0, pciAddress.find('.')); }
};

std::vector<KfdNode> kfdNodes(const fs::path& kfd) {
  std::vector<KfdNode> nodes;
  for (const fs::path& node : entriesOf(kfd / "topology/nodes")) {
    std::map<std::string, uint64_t> properties;
    std::ifstream file(node / "properties");
    for (std::string name; file >> name;) {
      file >> properties[name];
    }
    const auto domain = static_cast<unsigned>(properties["domain"]);
    const auto place = static_cast<unsigned>(properties["location_id"]);
    nodes.push_back(
        {numberIn(node / "gpu_id"),
         format("%04x:%02x:%02x.%x", domain, (place >> 8) & 255, (place >> 3) & 31, place & 7),
         properties["device_id"], properties["gfx_target_version"], properties["hive_id"]});
  }
  return nodes;
}

struct Limits {
  bool temperature = false;
  bool hotspot = false;  // This counts only while the clock is low.
  bool power = false;
};

Limits limitsBetween(const LimitCycles& before, const LimitCycles& after) {
  // A limit counts if it held for more than a tenth of the time.
  const auto held = [&](uint32_t LimitCycles::*count) {
    return after.*count - before.*count > (after.all - before.all) / 10;
  };
  return {held(&LimitCycles::processorHot) || held(&LimitCycles::socketHot) ||
              held(&LimitCycles::regulatorHot) || held(&LimitCycles::memoryHot),
          false, held(&LimitCycles::power)};
}

// The firmware holds a temperature just under its limit.
bool isAtLimit(std::optional<double> celsius, std::optional<double> limitCelsius) {
  return celsius && limitCelsius > 0 && *celsius >= limitCelsius.value_or(0) - 2;
}

class Files : public Sensors {
 public:
  Files(fs::path device, const fs::path& sys, const std::string& pciAddress)
      : device_(std::move(device)),
        module_(sys / "module/amdgpu"),
        kfd_(sys / "class/kfd/kfd"),
        nodes_(kfdNodes(kfd_)),
        isLaterPartition_(device_.filename() != pciAddress) {
    for (const KfdNode& node : nodes_) {
      own_ = node.pciAddress == pciAddress ? node : own_;
    }
    const std::vector<fs::path> monitors = entriesOf(device_ / "hwmon");
    monitor_ = monitors.empty() ? device_ / "hwmon" : monitors.front();
    readLimits();  // Counters start from here.
  }

  // Only a driver that was installed apart from the kernel has a version of its own.
  GpuIdentity identity() override {
    // The card's ID would make all of its partitions look like one GPU.
    const std::string id = isLaterPartition_ ? "" : wordIn(device_ / "unique_id");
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

  GpuCounts counts() override {
    GpuCounts counts;
    for (const std::string block : {"umc", "gfx", "sdma", "mmhub", "xgmi_wafl"}) {
      std::map<std::string, std::optional<double>> errors = errorsOf(block);
      addTo(block == "xgmi_wafl" ? counts.peerLinkErrors : counts.correctedErrors, errors["ce:"]);
      addTo(counts.uncorrectedErrors, errors["ue:"]);
      addTo(counts.deferredErrors, errors["de:"]);
    }
    counts.pcieReplays = numberIn(device_ / "pcie_replay_count");
    for (const uint64_t state : readAmdgpuMetrics(device_ / "gpu_metrics").xgmiLinks) {
      if (state <= 1) {
        addTo(counts.peerLinksUp, state == 1 ? 1 : 0);
        addTo(counts.peerLinksDown, state == 0 ? 1 : 0);
      }
    }
    return counts;
  }

  GpuCondition condition() override {
    GpuCondition condition;
    // A line such as "0x00000001 : 0x00001000 : R" ends with Reserved, Pending or Failed.
    if (std::ifstream pages(device_ / "ras/gpu_vram_bad_pages"); pages) {
      std::string states;
      for (std::string line; std::getline(pages, line) && !line.empty();) {
        states += line.back();
      }
      condition.retiredMemory = states.size();
      condition.retirementPending = states.find('P') != std::string::npos;
      condition.retirementFailed = states.find('F') != std::string::npos;
    }
    if (own_.model != 0) {
      condition.peersOverPcie = std::count_if(nodes_.begin(), nodes_.end(), [&](const auto& node) {
        return node.model == own_.model && node.card() != own_.card() &&
               (own_.hive == 0 || node.hive != own_.hive);
      });
    }
    return condition;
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

  // The file tells the load of the whole card, which may be that of another partition.
  std::optional<double> busyPercent() override {
    const std::string mode = wordIn(device_ / "current_compute_partition");
    const bool isPartition = isLaterPartition_ || (mode.size() == 3 && mode != "SPX");
    return isPartition ? std::nullopt : numberIn(device_ / "gpu_busy_percent");
  }

  // The firmware that schedules the queues does so from gfx11 on (ROCm/amdgpu#153).
  bool idleQueuesShowAsLoad() override { return own_.chip >= 110'000; }

  // A process opens every GPU that it can see, but has queues only on those that it uses.
  std::optional<int> processes() override {
    std::error_code error;
    if (!own_.id || !fs::is_directory(kfd_ / "proc", error)) {
      return std::nullopt;
    }
    const auto isHere = [&](const fs::path& queue) { return numberIn(queue / "gpuid") == own_.id; };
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

  // A block's file has lines such as "ue: 0" and "ce: 3". Its name depends on how the driver
  // collects errors, which on an MI300 or MI350 is usually through ACA.
  std::map<std::string, std::optional<double>> errorsOf(const std::string& block) const {
    std::map<std::string, std::optional<double>> errors;
    for (const std::string& name : {"aca_" + block, block + "_err_count"}) {
      std::ifstream file(device_ / "ras" / name);
      std::string kind;
      for (double count = 0; file >> kind >> count;) {
        errors[kind] = count;
      }
      if (!errors.empty()) {
        break;
      }
    }
    return errors;
  }

  std::optional<Limits> readLimits() {
    const AmdgpuMetrics metrics = readAmdgpuMetrics(device_ / "gpu_metrics");
    if (const std::optional<LimitCycles>& now = metrics.cycles) {
      return limitsBetween(std::exchange(cycles_, now).value_or(*now), *now);
    }
    const std::optional<double> hotspotLimit = numberIn(monitor_ / "temp2_crit", 1e3);
    if (const std::optional<uint64_t>& bits = metrics.limitBits) {
      constexpr uint64_t powerAndCurrent = 0xffff'ffff;
      constexpr uint64_t temperatures = 0xffffULL << 32;
      // RDNA 3 and 4 set this bit even when they are cold. Their limit is 110 degrees.
      constexpr uint64_t hotspot = 1ULL << 36;
      return Limits{
          (*bits & temperatures & ~hotspot) != 0,
          (*bits & hotspot) != 0 && isAtLimit(metrics.hotspotCelsius, hotspotLimit.value_or(110)),
          (*bits & powerAndCurrent) != 0};
    }
    // This table names no limit, so the readings must show which one holds.
    if (metrics.hotspotCelsius && hotspotLimit > 0) {
      return Limits{isAtLimit(metrics.hotspotCelsius, hotspotLimit) ||
                        isAtLimit(metrics.memoryCelsius, numberIn(monitor_ / "temp3_crit", 1e3)),
                    false, true};
    }
    return std::nullopt;
  }

  fs::path device_;
  fs::path module_;
  fs::path kfd_;
  std::vector<KfdNode> nodes_;
  KfdNode own_;
  bool isLaterPartition_;
  fs::path monitor_;
  std::optional<LimitCycles> cycles_;
};

}  // namespace amdgpu
}  // namespace

std::unique_ptr<Sensors> openAmdgpuFiles(const std::string& pciAddress, const std::string& root) {
  const auto sys = std::filesystem::path(root) / "sys";
  const auto device = sys / "bus/pci/devices" / cardAddressOf(pciAddress, pciDevicesIn(root));
  if (driverOf(device) != "amdgpu") {
    return nullptr;
  }
  return std::make_unique<amdgpu::Files>(device, sys, pciAddress);
}

}  // namespace perf
