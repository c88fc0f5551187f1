// Checks of the GPU's state during the run: failed cases, clocks, power and other users.
#include <algorithm>

#include "doctor/checks.h"
#include "machine/sensors.h"
#include "perf/detail/text.h"

namespace perf::doctor {

Finding checkVerification(const Evidence& file, const Bounds& /*bounds*/) {
  const Finding finding{format("%zu failed, %zu passed", file.failures.size(), file.rows.size()),
                        "every call works and gives the right data"};
  if (!file.failures.empty()) {
    const FailedCase& first = file.failures.front();
    return finding.bad("The first failure is " + quotable(first.name + ": " + first.reason),
                       "Run it again. Wrong data twice points to the hardware or the driver.");
  }
  return finding.okIf(!file.rows.empty());
}

Finding checkThrottling(const Evidence& file, const Bounds& /*bounds*/) {
  const std::string reason = file.text("checkup/throttled_by");
  const size_t throttled = file.rowsFlagged("throttled");
  const Finding finding{format("in %zu of %zu figures", throttled, file.rows.size()),
                        "only the power cap may hold the clocks down"};
  // The doctor knows the cause only for its own rows.
  const bool othersAreFlagged = std::any_of(file.rows.begin(), file.rows.end(), [](const Row& row) {
    return row.hasFlag("throttled") && row.name.rfind("doctor/", 0) != 0;
  });
  if (reason == byPowerCap && !othersAreFlagged) {
    return finding.showing("at its power cap").ok();
  }
  if (reason == byPolicy) {
    return finding.warn("The GPU's clocks were held down by " + reason + ".",
                        "Compare its clocks under load with those of another GPU of this model.");
  }
  if (!reason.empty() && reason != byPowerCap) {
    return finding.bad("The GPU's clocks were held down by " + reason + ".",
                       "Check the fans, the air flow and the power cables.");
  }
  if (throttled > 0) {
    return finding.warn("The GPU's clocks were held down by its temperature or its power.",
                        "Run hipPerfDoctor, which says by which of them.");
  }
  if (file.number("checkup/throttling_known") == 0 || !known(file.number("gpu_state/core_mhz"))) {
    return finding.showing(notRead);
  }
  return finding.ok();
}

Finding checkPowerCap(const Evidence& file, const Bounds& bounds) {
  const double watts = file.number("gpu_state/power_cap_watts");
  const double defaultWatts = file.number("checkup/default_power_cap_watts");
  const Finding finding{known(watts) ? format("%.0f W", watts) : notRead,
                        known(defaultWatts) ? format("%.0f W, the card's default", defaultWatts)
                                            : "the card's default is not known"};
  if (watts < bounds["power_cap.warn_percent"] / 100 * defaultWatts) {
    return finding.warn("The cap has been lowered, which slows heavy kernels.",
                        "Ask the machine's owner whether that is meant.");
  }
  return finding.okIf(known(ratio(watts, defaultWatts)));
}

Finding checkOtherUsers(const Evidence& file, const Bounds& /*bounds*/) {
  const double others = file.number("checkup/other_processes");
  const Finding finding{known(others) ? format("%.0f seen, no load", others) : notRead,
                        "no other process uses the GPU"};
  if (file.isBusy()) {
    return finding.showing("the GPU is busy")
        .with("unknown",
              "Another process is using the GPU, so the figures say nothing about the card.",
              "Find it with nvidia-smi or amd-smi process, and run again when it has ended.");
  }
  if (const size_t shared = file.rowsFlagged("shared"); shared > 0) {
    return finding.showing(format("in %zu of %zu figures", shared, file.rows.size()))
        .warn("Another process used the GPU for a part of the run. Those figures are left out.",
              "Look for jobs or monitors that come and go.");
  }
  if (others > 0) {
    return finding.warn("Another process has the GPU open. It was idle, but it holds memory.",
                        "Find it with nvidia-smi or amd-smi process.");
  }
  return finding.okIf(known(others));
}

}  // namespace perf::doctor
