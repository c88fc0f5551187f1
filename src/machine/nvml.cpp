// The sensors of an NVIDIA GPU. NVML comes with the driver, so it is loaded at run time, and the
// little of its interface that is needed is declared here.
#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <vector>

#include "machine/sensors.h"

namespace perf {
namespace {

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

  GpuIdentity identity() override {
    return {readText("nvmlDeviceGetUUID", device_), readText("nvmlSystemGetDriverVersion")};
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

  std::optional<ErrorCounts> errorCounts() override {
    std::array<unsigned long long, 2> counts = {};
    for (const int type : {correctedErrors, uncorrectedErrors}) {
      if (!call("nvmlDeviceGetTotalEccErrors", device_, type, sinceDriverLoad, &counts.at(type))) {
        return std::nullopt;
      }
    }
    return ErrorCounts{static_cast<double>(counts[correctedErrors]),
                       static_cast<double>(counts[uncorrectedErrors])};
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
      return "a hardware slowdown";
    }
    // A clock that is low because the GPU idles says nothing about the cap.
    const bool capped = (reasons & (powerCap | idle)) == powerCap;
    return capped && state().coreClockIsLow() ? byPowerCap : "";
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
      if (call(function, device_, &count, static_cast<void*>(entries.data()))) {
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
  enum Reason : uint8_t {
    idle = 0x1,
    powerCap = 0x4,
    hardwareSlowdown = 0x8,
    softwareThermal = 0x20,
    hardwareThermal = 0x40,
    powerBrake = 0x80,
  };

  // Returns false if the function fails, or if this driver does not have it.
  template <typename... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
    return function != nullptr && function(arguments...) == 0;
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
};

}  // namespace

std::unique_ptr<Sensors> openNvml(const std::string& pciAddress, const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) {
    return nullptr;
  }
  auto sensors = std::make_unique<Nvml>(handle);
  return sensors->findDevice(pciAddress) ? std::move(sensors) : nullptr;
}

}  // namespace perf
