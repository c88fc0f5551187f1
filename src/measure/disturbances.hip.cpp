#include "measure/disturbances.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "machine/machine.h"
#include "measure/partner.h"
#include "perf/capabilities.h"
#include "perf/check.h"
#include "perf/detail/progress.h"
#include "perf/detail/text.h"
#include "perf/device.h"
#include "perf/options.h"
#include "run/process_state.h"
#include "timer.h"

namespace perf {
namespace {

// An idle H200 runs an empty kernel within 5 us. It takes 200 us beside a process that launches
// small kernels, and 1800 us beside one that runs long ones.
constexpr double longWaitSeconds = 100e-6;
// Of five probes, this many must agree.
constexpr int probesToAgree = 3;
// A longer gap between two polls means that the host paused, which says nothing about the GPU.
constexpr double longestPollSeconds = 20e-6;
constexpr double idleBusyPercent = 20;
// A driver averages the load over up to a second, so work that has ended shows for that long.
constexpr double loadMemorySeconds = 1.2;

DisturbanceWatch* currentWatch = nullptr;

double secondsUntilProbeRuns() {
  launchProbe();
  double waitSeconds = 0;
  for (double pollStart = CPerfCounter::Now(); !HIP_IS_READY(hipStreamQuery(nullptr));
       pollStart = CPerfCounter::Now()) {
    waitSeconds += std::min(CPerfCounter::Now() - pollStart, longestPollSeconds);
  }
  return waitSeconds;
}

// This needs no help from the driver, so it also finds a process that a container hides.
bool kernelsMustWait() {
  HIPCHECK(hipSetDevice(options().device));
  int longWaits = 0;
  int shortWaits = 0;
  while (std::max(longWaits, shortWaits) < probesToAgree) {
    ++(secondsUntilProbeRuns() > longWaitSeconds ? longWaits : shortWaits);
  }
  return longWaits == probesToAgree;
}

// This finds a load that does not delay kernels, such as copies.
bool staysBusyWhileWeIdle(Sensors& sensors) {
  const double deadline = CPerfCounter::Now() + loadMemorySeconds;
  while (sensors.busyPercent() > idleBusyPercent) {
    if (CPerfCounter::Now() > deadline) {
      return true;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    reportProgress();
  }
  return false;
}

int processesBesideOurs(std::optional<int> processes) {
  return std::max(processes.value_or(0) - (Partner::current() != nullptr ? 2 : 1), 0);
}

bool pretends(std::string_view disturbance) {
  const char* pretended = platform::pretendedDisturbance();
  return pretended != nullptr && pretended == disturbance;
}

int gravityOfThrottling(const std::string& cause) {
  return cause.empty() ? 0 : cause == byPowerCap ? 1 : cause == byPolicy ? 2 : 3;
}

}  // namespace

DisturbanceWatch::DisturbanceWatch(Context& context, bool countErrors) : isCheckup_(countErrors) {
  currentWatch = this;
  if (options().smoke) {
    return;
  }
  sensors_ = openAmdgpuFiles(context.device.pciAddress, platform::systemRoot());
  if (!sensors_ && platform::isGpu) {
    sensors_ =
        openNvml(context.device.pciAddress, nvmlLibrary, platform::migUuid(device().properties));
  }
  if (sensors_) {
    countsAtStart_ = countErrors ? sensors_->counts() : GpuCounts();
    context.identity = sensors_->identity();
    context.gpuState = sensors_->state();
    context.gpuProcesses = sensors_->processes();
    otherProcesses_ = processesBesideOurs(context.gpuProcesses);
    // This process has no queue yet, but its partner may.
    const bool mayBeOurs = hipperfProcessState->sawIdleGpu ||
                           (Partner::current() != nullptr && sensors_->idleQueuesShowAsLoad());
    wasBusyWithoutUs_ = !mayBeOurs && staysBusyWhileWeIdle(*sensors_);
    hipperfProcessState->sawIdleGpu = !wasBusyWithoutUs_;
  }
}

DisturbanceWatch::~DisturbanceWatch() { currentWatch = nullptr; }

DisturbanceWatch& DisturbanceWatch::current() { return *currentWatch; }

bool DisturbanceWatch::isShared() {
  // Idling takes time, so the load is read again only if a process has come or gone.
  const int others = sensors_ ? processesBesideOurs(sensors_->processes()) : 0;
  if (std::exchange(otherProcesses_, others) != others) {
    wasBusyWithoutUs_ = sensors_->idleQueuesShowAsLoad() ? wasBusyWithoutUs_ && others > 0
                                                         : staysBusyWhileWeIdle(*sensors_);
    hipperfProcessState->sawIdleGpu = !wasBusyWithoutUs_;
  }
  if (!platform::isGpu) {
    return wasBusyWithoutUs_ || pretends("shared");
  }
  return wasBusyWithoutUs_ || (!launchesBlockOrAreProfiled() && kernelsMustWait());
}

std::string DisturbanceWatch::readThrottling() {
  std::string cause = sensors_                ? sensors_->throttling()
                      : pretends("throttled") ? "a pretended fault"
                                              : "";
  if (gravityOfThrottling(cause) > gravityOfThrottling(throttledBy_)) {
    throttledBy_ = cause;
  }
  return cause;
}

GpuState DisturbanceWatch::sample() {
  readThrottling();
  return sensors_ ? sensors_->state() : GpuState();
}

void DisturbanceWatch::addReadings(CheckupReadings& readings) {
  readings.throttledBy = throttledBy_;
  if (!sensors_) {
    return;
  }
  readings.throttlingKnown = sensors_->knowsThrottling();
  readings.defaultPowerCapWatts = sensors_->defaultPowerCapWatts();
  readings.countsAtStart = countsAtStart_;
  readings.counts = sensors_->counts();
  readings.condition = sensors_->condition();
  if (const std::optional<int> processes = sensors_->processes()) {
    readings.otherProcesses = processesBesideOurs(processes);
  }
}

std::vector<std::string> DisturbanceWatch::flagsSinceLastCheck() {
  if (options().smoke) {
    return {};
  }
  std::set<std::string> seen;
  const auto note = [&](const std::string& flag, const std::string& what) {
    seen.insert(flag);
    if (warned_.insert(flag).second) {
      printWarning(what + ", so do not trust the figures with the flag `" + flag + "`");
    }
  };
  const std::string cause = readThrottling();
  if (!cause.empty() && !(isCheckup_ && cause == byPowerCap)) {
    note("throttled", "the GPU's clocks are held down by " + cause);
  }
  if (isShared()) {
    note("shared", "another process is using the GPU");
  }
  // What was there before the case may have lasted into it.
  std::set<std::string> flags = std::exchange(seenLastTime_, seen);
  flags.insert(seen.begin(), seen.end());
  return {flags.begin(), flags.end()};
}

}  // namespace perf
