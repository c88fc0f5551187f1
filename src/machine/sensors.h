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

// The errors that ECC has found since the driver was loaded.
struct ErrorCounts {
  double corrected = 0;
  double uncorrected = 0;
};

constexpr const char* byPowerCap = "its power cap";

// A reading may take a millisecond, so none belongs inside a timed span.
class Sensors {
 public:
  virtual ~Sensors() = default;

  virtual GpuIdentity identity() = 0;
  virtual GpuState state() = 0;
  virtual std::optional<double> defaultPowerCapWatts() = 0;
  virtual std::optional<ErrorCounts> errorCounts() = 0;
  // Returns what holds the clocks down, such as "its temperature", or an empty text. A source that
  // keeps counters answers for the time since the last call, and any other for this moment.
  virtual std::string throttling() = 0;
  // Returns whether throttling() can tell. If it cannot, it always returns an empty text.
  virtual bool knowsThrottling() = 0;
  // Returns the share of the recent past in which the GPU ran any process's work, from 0 to 100.
  virtual std::optional<double> busyPercent() = 0;
  // Returns the number of processes that compute on the GPU, with this one. A container may hide
  // some or all of them.
  virtual std::optional<int> processes() = 0;
};

// These return null if the source does not exist, or does not know the device. `pciAddress` is
// such as "0000:1b:00.0".
std::unique_ptr<Sensors> openNvml(const std::string& pciAddress,
                                  const std::string& library = "libnvidia-ml.so.1");
std::unique_ptr<Sensors> openAmdgpuFiles(const std::string& pciAddress,
                                         const std::string& root = "/");

}  // namespace perf
