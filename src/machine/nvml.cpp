// The sensors of an NVIDIA GPU. NVML comes with the driver, so it is loaded at run time, and the
// little of its interface that is needed is declared here.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <thread>
#include <vector>

#include "machine/sensors.h"

namespace perf {
namespace {

// This is nvmlFieldValue_t.
struct NvmlField {
  unsigned id = 0;
  unsigned link = 0;
  int64_t timestamp = 0;
  int64_t latency = 0;
  int type = 0;
  int error = -1;
  uint64_t bits = 0;

  // Types 1 and 5 have 32 bits and type 6 has 16. Only type 0, a double, is no whole number.
  std::optional<double> number() const {
    if (error != 0) {
      return std::nullopt;
    }
    const uint64_t mask = type == 1 || type == 5 ? UINT32_MAX : type == 6 ? UINT16_MAX : UINT64_MAX;
    auto value = static_cast<double>(bits & mask);
    if (type == 0) {
      std::memcpy(&value, &bits, sizeof(value));
    }
    return value;
  }
};

class Nvml : public Sensors {
 public:
  explicit Nvml(void* library) : library_(library) {}

  // The library is never shut down or unloaded while in use, because CUDA may share it.
  bool findDevice(const std::string& pciAddress) {
    // The cheap start leaves the node's other GPUs alone. The usual one is the second choice.
    for (const unsigned flags : {initWithoutAttaching, 0U}) {
      if (call("nvmlInitWithFlags", flags)) {
        if (call("nvmlDeviceGetHandleByPciBusId_v2", pciAddress.c_str(), &device_)) {
          return true;
        }
        call("nvmlShutdown");
      }
    }
    return false;
  }

  // The instances of a GPU share its sensors, but each has its own UUID and processes.
  void findInstance(const std::string& migUuid) {
    if (migUuid.empty() || !call("nvmlDeviceGetHandleByUUID", migUuid.c_str(), &instance_)) {
      instance_ = device_;
    }
  }

  GpuIdentity identity() override {
    return {readText("nvmlDeviceGetUUID", instance_), readText("nvmlSystemGetDriverVersion")};
  }

  GpuState state() override {
    GpuState state;
    state.coreMegahertz = read("nvmlDeviceGetClockInfo", 1, smClock);
    state.maxCoreMegahertz = read("nvmlDeviceGetMaxClockInfo", 1, smClock);
    state.memoryMegahertz = read("nvmlDeviceGetClockInfo", 1, memoryClock);
    state.celsius = read("nvmlDeviceGetTemperature", 1, dieSensor);
    state.watts = read("nvmlDeviceGetPowerUsage", 1000);
    state.powerCapWatts = read("nvmlDeviceGetEnforcedPowerLimit", 1000);
    return state;
  }

  std::optional<double> defaultPowerCapWatts() override {
    return read("nvmlDeviceGetPowerManagementDefaultLimit", 1000);
  }

  GpuCounts counts() override {
    GpuCounts counts;
    counts.correctedErrors = eccErrors(correctedErrors, sinceDriverLoad);
    counts.uncorrectedErrors = eccErrors(uncorrectedErrors, sinceDriverLoad);
    counts.pcieReplays = read("nvmlDeviceGetPcieReplayCounter", 1);
    const std::vector<unsigned> links = countLinks(counts);
    if (links.empty()) {
      return counts;
    }
    // Each generation of NVLink has counters of its own. The oldest are sums over all links.
    counts.peerLinkErrors = sumOf({linkReplays, linkCrcErrors, linkReceiveErrors}, links);
    counts.peerLinkRecoveries = sumOf({linkRecoveries, linkRecoveryEvents}, links);
    if (!counts.peerLinkErrors) {
      counts.peerLinkErrors = sumOf({allFlitCrcErrors, allDataCrcErrors, allLinkReplays});
      counts.peerLinkRecoveries = sumOf({allLinkRecoveries});
    }
    return counts;
  }

  GpuCondition condition() override {
    GpuCondition condition;
    condition.lifetimeCorrectedErrors = eccErrors(correctedErrors, lifetime);
    condition.lifetimeUncorrectedErrors = eccErrors(uncorrectedErrors, lifetime);
    condition.recoveryAction = sumOf({recoveryAction});
    unsigned corrected = 0;
    unsigned uncorrected = 0;
    unsigned pending = 0;
    unsigned failed = 0;
    if (call("nvmlDeviceGetRemappedRows", device_, &corrected, &uncorrected, &pending, &failed)) {
      condition.retiredMemory = corrected + uncorrected;
      condition.retirementPending = pending != 0;
      condition.retirementFailed = failed != 0;
    } else if (const std::optional<double> waiting = sumOf({pagesPending})) {
      // GPUs before the A100 retire whole pages.
      condition.retiredMemory = sumOf({pagesRetiredCorrected, pagesRetiredUncorrected});
      condition.retirementPending = *waiting != 0;
    }
    return condition;
  }

  std::string throttling() override {
    const unsigned long long reasons = clockReasons().value_or(0);
    if ((reasons & (softwareThermal | hardwareThermal)) != 0) {
      return "its temperature";
    }
    if ((reasons & powerBrake) != 0) {
      return "its power supply's brake";
    }
    if ((reasons & hardwareSlowdown) != 0) {
      // This reason also shows for a moment while the clocks change.
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      if ((clockReasons().value_or(0) & hardwareSlowdown) != 0) {
        return "a hardware slowdown";
      }
    }
    // A clock that is low because the GPU idles says nothing about these limits.
    if ((reasons & (powerCap | boardLimit | reliability)) == 0 || (reasons & idle) != 0 ||
        !state().coreClockIsLow()) {
      return "";
    }
    return (reasons & powerCap) != 0 ? byPowerCap : byPolicy;
  }

  bool knowsThrottling() override { return clockReasons().has_value(); }

  std::optional<double> busyPercent() override {
    std::array<unsigned, 2> coresAndMemory = {};
    if (!call("nvmlDeviceGetUtilizationRates", device_, coresAndMemory.data())) {
      return std::nullopt;
    }
    return coresAndMemory[0];
  }

  std::optional<int> processes() override {
    for (const char* function :
         {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2"}) {
      // Only the count is used. An entry takes 24 or 32 bytes, depending on the driver.
      std::vector<std::array<uint64_t, 4>> entries(256);
      auto count = static_cast<unsigned>(entries.size());
      if (call(function, instance_, &count, static_cast<void*>(entries.data()))) {
        return static_cast<int>(count);
      }
    }
    return std::nullopt;
  }

 private:
  static constexpr unsigned initWithoutAttaching = 2;
  static constexpr int smClock = 1;
  static constexpr int memoryClock = 2;
  static constexpr int dieSensor = 0;
  static constexpr int correctedErrors = 0;
  static constexpr int uncorrectedErrors = 1;
  static constexpr int sinceDriverLoad = 0;
  static constexpr int lifetime = 1;
  // These are NVML_FI_DEV_ in nvml.h.
  enum Field : uint8_t {
    pagesRetiredCorrected = 29,
    pagesRetiredUncorrected = 30,
    pagesPending = 31,
    allFlitCrcErrors = 38,
    allDataCrcErrors = 45,
    allLinkReplays = 52,
    allLinkRecoveries = 59,
    linkCount = 91,
    linkReplays = 161,
    linkRecoveries = 162,
    linkCrcErrors = 163,
    linkState = 165,
    linkReceiveErrors = 208,
    linkRecoveryEvents = 215,
    recoveryAction = 230,
  };
  enum Reason : uint16_t {
    idle = 0x1,
    powerCap = 0x4,
    hardwareSlowdown = 0x8,
    softwareThermal = 0x20,
    hardwareThermal = 0x40,
    powerBrake = 0x80,
    boardLimit = 0x200,
    reliability = 0x400,
  };

  // Returns false if the function fails, or if this driver does not have it.
  template <typename... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
    return function != nullptr && function(arguments...) == 0;
  }

  // Asks for each field of each link in one call. A field of the whole GPU takes link 0.
  std::vector<NvmlField> readFields(const std::vector<Field>& ids,
                                    const std::vector<unsigned>& links) const {
    std::vector<NvmlField> fields;
    for (const unsigned link : links) {
      for (const Field id : ids) {
        fields.push_back({id, link});
      }
    }
    if (!fields.empty()) {
      call("nvmlDeviceGetFieldValues", device_, static_cast<int>(fields.size()),
           static_cast<void*>(fields.data()));
    }
    return fields;
  }

  // Returns nothing if this GPU has none of the fields.
  std::optional<double> sumOf(const std::vector<Field>& ids,
                              const std::vector<unsigned>& links = {0}) const {
    std::optional<double> sum;
    for (const NvmlField& field : readFields(ids, links)) {
      addTo(sum, field.number());
    }
    return sum;
  }

  // Counts the NVLinks that are up and down, and returns those that are up.
  std::vector<unsigned> countLinks(GpuCounts& counts) const {
    constexpr double mostLinks = 64;
    constexpr double active = 1;
    constexpr double asleep = 2;  // to save power, until traffic comes
    std::vector<unsigned> links(
        static_cast<size_t>(std::min(sumOf({linkCount}).value_or(0), mostLinks)));
    std::iota(links.begin(), links.end(), 0);
    std::vector<unsigned> up;
    for (const NvmlField& field : readFields({linkState}, links)) {
      const std::optional<double> state =
          field.error == 0 ? field.number() : read("nvmlDeviceGetNvLinkState", 1, field.link);
      const bool isUp = state == active || state == asleep;
      if (state) {
        addTo(counts.peerLinksUp, isUp ? 1 : 0);
        addTo(counts.peerLinksDown, isUp ? 0 : 1);
      }
      if (isUp) {
        up.push_back(field.link);
      }
    }
    return up;
  }

  std::optional<double> eccErrors(int type, int period) const {
    unsigned long long count = 0;
    if (!call("nvmlDeviceGetTotalEccErrors", device_, type, period, &count)) {
      return std::nullopt;
    }
    return static_cast<double>(count);
  }

  std::optional<unsigned long long> clockReasons() const {
    unsigned long long reasons = 0;
    if (!call("nvmlDeviceGetCurrentClocksEventReasons", device_, &reasons) &&
        !call("nvmlDeviceGetCurrentClocksThrottleReasons", device_, &reasons)) {
      return std::nullopt;
    }
    return reasons;
  }

  template <typename... Selector>
  std::optional<double> read(const char* name, double divisor, Selector... selector) const {
    unsigned value = 0;
    if (!call(name, device_, selector..., &value)) {
      return std::nullopt;
    }
    return value / divisor;
  }

  template <typename... Subject>
  std::string readText(const char* name, Subject... subject) const {
    std::array<char, 128> text = {};
    return call(name, subject..., text.data(), static_cast<unsigned>(text.size() - 1)) ? text.data()
                                                                                       : "";
  }

  void* library_;
  void* device_ = nullptr;
  void* instance_ = nullptr;
};

}  // namespace

std::unique_ptr<Sensors> openNvml(const std::string& pciAddress, const std::string& library,
                                  const std::string& migUuid) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) {
    return nullptr;
  }
  auto sensors = std::make_unique<Nvml>(handle);
  if (!sensors->findDevice(pciAddress)) {
    return nullptr;
  }
  sensors->findInstance(migUuid);
  return sensors;
}

}  // namespace perf
