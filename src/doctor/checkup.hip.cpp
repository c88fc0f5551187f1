#include "perf/detail/checkup.h"

#include "doctor/checkup_screen.h"
#include "machine/pci_link.h"
#include "output/console.h"
#include "perf/capabilities.h"
#include "perf/detail/text.h"
#include "perf/device.h"
#include "perf/options.h"
#include "run/conclusion.h"

namespace perf {
namespace {

constexpr size_t linesOfScreen = 40;
// The banner, up to four notes and warnings of the harness, and the two lines of the answer.
constexpr size_t linesAroundChecks = 7;
// With a budget that has been chosen, even a case that asks for many samples ends in time.
constexpr double secondsForEachCase = 0.25;

std::string checkupBanner(const Device& device) {
  return format("%s on device %d: %s, %s", options().program.c_str(), device.id,
                device.name.c_str(), device.pciAddress.c_str());
}

void conclude(CheckupReadings readings, RunLog& log, DisturbanceWatch& watch) {
  watch.addReadings(readings);
  const doctor::Checkup checkup = log.addCheckup(readings);
  // Each case without a figure has printed a line of its own.
  const size_t taken = std::min(linesOfScreen, linesAroundChecks + log.unmeasuredCount());
  if (options().display) {
    for (const std::string& line : doctor::checkupLines(checkup, linesOfScreen - taken)) {
      printLine(line);
    }
  }
}

}  // namespace

int runCheckup(const DeclareChecks& declare) {
  if (Options own = options(); !own.quick && !own.maxSeconds) {
    own.maxSeconds = secondsForEachCase;
    setOptions(own);
  }
  CheckupReadings readings;
  const auto readLink = [&] {
    if (device().link.lanes > 0) {
      readings.linkUnderLoad =
          readLinkInUse(device().pciAddress, pciDevicesIn(platform::systemRoot()));
    }
  };
  return runSuiteAndConclude(
      checkupBanner, [&](Suite& suite) { declare(suite, readLink); },
      [&](RunLog& log, DisturbanceWatch& watch) { conclude(readings, log, watch); });
}

}  // namespace perf
