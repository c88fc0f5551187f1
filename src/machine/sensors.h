// Reads a GPU's state from its driver. Every source is optional, and any reading may be missing.
#pragma once

#include <memory>
#include <optional>
#include <string>

namespace perf {

struct GpuState {
  std::optional<double> coreMegahertz;
  std::optional<double> maxCoreMegahertz;
  std::optional<double> memoryMegahertz;
  std::optional<double> celsius;
  std::optional<double> watts;
  std::optional<double> powerCapWatts;

  // A healthy GPU under load touches its power cap and gives up a few percent of its clock.
  bool coreClockIsLow() const {
    return coreMegahertz && maxCoreMegahertz && *coreMegahertz < 0.9 * *maxCoreMegahertz;
  }
};

// Either text is empty if it is not known.
struct GpuIdentity {
  std::string uuid;           // as the runtime's variables take it, such as "GPU-5babab32-..."
  std::string driverRelease;  // such as "580.95.05"
};

// What the driver has counted since it was loaded. The doctor reads it before and after its run.
struct GpuCounts {
  std::optional<double> correctedErrors;
  std::optional<double> uncorrectedErrors;
  std::optional<double> deferredErrors;  // not correctable, in data that nothing has read yet
  std::optional<double> pcieReplays;
  // These are about NVLink or xGMI.
  std::optional<double> peerLinkErrors;      // damaged packets
  std::optional<double> peerLinkRecoveries;  // restarts of a link
  std::optional<double> peerLinksUp;
  std::optional<double> peerLinksDown;
};

// Adds to a count that may have no value yet.
inline void addTo(std::optional<double>& sum, std::optional<double> more) {
  sum = more ? sum.value_or(0) + *more : sum;
}

// What earlier faults have left behind.
struct GpuCondition {
  std::optional<double> lifetimeCorrectedErrors;
  std::optional<double> lifetimeUncorrectedErrors;
  std::optional<double> retiredMemory;  // the rows that were remapped, or else the bad pages
  std::optional<bool> retirementPending;
  std::optional<bool> retirementFailed;
  std::optional<double> recoveryAction;  // NVML's number, of which 0 is none
  std::optional<double> peersOverPcie;   // the GPUs of the same model that xGMI does not reach
};

// These two causes of a low clock are no faults of the hardware.
constexpr const char* byPowerCap = "its power cap";
constexpr const char* byPolicy = "its board's limit or its reliability policy";

// A reading may take a millisecond, so none belongs inside a timed span.
class Sensors {
 public:
  virtual ~Sensors() = default;

  virtual GpuIdentity identity() = 0;
  virtual GpuState state() = 0;
  virtual std::optional<double> defaultPowerCapWatts() = 0;
  virtual GpuCounts counts() = 0;
  virtual GpuCondition condition() = 0;
  // Returns what holds the clocks down, such as "its temperature", or an empty text. A source that
  // keeps counters answers for the time since the last call, and any other for this moment.
  virtual std::string throttling() = 0;
  // Returns whether throttling() can tell. If it cannot, it always returns an empty text.
  virtual bool knowsThrottling() = 0;
  // Returns the share of the recent past in which the GPU ran any process's work, from 0 to 100.
  virtual std::optional<double> busyPercent() = 0;
  // Returns whether that share can be 100 only because idle queues exist.
  virtual bool idleQueuesShowAsLoad() { return false; }
  // Returns the number of processes that compute on the GPU, with this one. A container may hide
  // some or all of them.
  virtual std::optional<int> processes() = 0;
};

// These return null if the source does not exist, or does not know the device. `pciAddress` is
// such as "0000:1b:00.0". `migUuid` names a MIG instance of that GPU, if the device is one.
constexpr const char* nvmlLibrary = "libnvidia-ml.so.1";
std::unique_ptr<Sensors> openNvml(const std::string& pciAddress,
                                  const std::string& library = nvmlLibrary,
                                  const std::string& migUuid = "");
std::unique_ptr<Sensors> openAmdgpuFiles(const std::string& pciAddress,
                                         const std::string& root = "/");

}  // namespace perf
