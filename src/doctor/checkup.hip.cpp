#include "perf/detail/checkup.h"

#include <unistd.h>

#include <thread>

#include "doctor/checkup_screen.h"
#include "doctor/gpu_process.h"
#include "doctor/node.h"
#include "machine/pci_link.h"
#include "measure/disturbances.h"
#include "output/console.h"
#include "perf/capabilities.h"
#include "perf/detail/progress.h"
#include "perf/detail/text.h"
#include "perf/device.h"
#include "run/conclusion.h"
#include "timer.h"

namespace perf {
namespace {

constexpr size_t linesOfScreen = 40;
// The banner, up to four notes and warnings of the harness, and the two lines of the answer.
constexpr size_t linesAroundChecks = 7;
// With a budget that has been chosen, even a case that asks for many samples ends in time.
constexpr double secondsForEachCase = 0.25;
// A log, unlike a terminal, keeps every line of a burn's progress.
constexpr double secondsBetweenLoggedLines = 10;

std::string checkupBanner(const Device& device) {
  return format("%s on device %d: %s, %s", options().program.c_str(), device.id,
                device.name.c_str(), device.pciAddress.c_str());
}

std::string progressOf(const BurnPoint& point) {
  std::string line = format("GPU %d has burnt for %.0f of %g s: %.4g TFLOP/s", device().id,
                            point.seconds, *options().burnSeconds, point.teraflops);
  for (const auto& [value, unit] : {std::pair(point.state.coreMegahertz, "MHz"),
                                    {point.state.watts, "W"},
                                    {point.state.celsius, "C"}}) {
    line += value ? format(", %.0f %s", *value, unit) : "";
  }
  return line;
}

class RunningCheckup : public CheckupHooks {
 public:
  RunningCheckup() {
    readings_.isDeep = !options().quick;
    readings_.expectedGpus = options().expectedGpus;
    readings_.burnSeconds = options().burnSeconds;
  }

  void readLink() override {
    if (device().link.lanes > 0) {
      readings_.linkUnderLoad =
          readLinkInUse(device().pciAddress, pciDevicesIn(platform::systemRoot()));
    }
  }

  void startBurn(const char* method) override {
    readings_.burnMethod = method;
    parent.waitFor(doctor::Stage::burn);
    burnStart_ = CPerfCounter::Now();
  }

  void readSensors() override { state_ = DisturbanceWatch::current().sample(); }

  void noteBurnRate(double teraflops) override {
    const BurnPoint point{CPerfCounter::Now() - burnStart_, teraflops, state_};
    readings_.burn.push_back(point);
    const bool replacesLastLine = !options().allGpus && isatty(STDERR_FILENO) != 0;
    if (options().display && !options().smoke && (replacesLastLine || point.seconds >= nextLine_)) {
      nextLine_ = point.seconds + secondsBetweenLoggedLines - 0.5;
      printProgress(progressOf(point));
    }
  }

  // The power cap lets the clock rise only slowly, and until then the memory reads slowly too.
  void endBurn() override {
    const bool hasBurnt = platform::isGpu && !options().smoke && !readings_.burn.empty();
    for (int tenths = 0; hasBurnt && tenths < 30; ++tenths) {
      if (tenths >= 10 && !DisturbanceWatch::current().sample().coreClockIsLow()) {
        break;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      reportProgress();
    }
    parent.waitFor(doctor::Stage::checks);
  }

  void conclude(RunLog& log) {
    DisturbanceWatch::current().addReadings(readings_);
    const doctor::Checkup checkup = log.addCheckup(readings_);
    parent.send(log.text());
    // Each case without a figure has printed a line of its own.
    const size_t taken = std::min(linesOfScreen, linesAroundChecks + log.unmeasuredCount());
    if (options().display) {
      for (const std::string& line : doctor::checkupLines(checkup, linesOfScreen - taken)) {
        printLine(line);
      }
    }
  }

  const doctor::ParentProcess parent{};

 private:
  CheckupReadings readings_;
  GpuState state_;
  double burnStart_ = 0;
  double nextLine_ = 0;
};

}  // namespace

int runCheckup(const std::function<void(Suite&, CheckupHooks&)>& declare) {
  RunningCheckup checkup;
  const bool needsProcesses = options().allGpus || !options().prometheusPath.empty();
  if (needsProcesses && !options().list && !checkup.parent.exists()) {
    return doctor::checkNode();
  }
  if (Options own = options(); !own.quick && !own.maxSeconds) {
    own.maxSeconds = secondsForEachCase;
    setOptions(own);
  }
  return runSuiteAndConclude(
      checkupBanner, [&](Suite& suite) { declare(suite, checkup); },
      [&](RunLog& log) { checkup.conclude(log); });
}

}  // namespace perf
