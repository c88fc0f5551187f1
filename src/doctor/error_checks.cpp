// Checks of the errors that the driver has counted, and of what it says about the GPU's condition.
#include <iterator>

#include "doctor/checks.h"
#include "perf/detail/text.h"

namespace perf::doctor {

Finding checkEcc(const Evidence& file, const Bounds& /*bounds*/) {
  // AMD calls an error deferred if it cannot be corrected, but nothing has read the data yet.
  const auto withDeferred = [&](const char* uncorrected, const char* deferred) {
    return file.number(uncorrected) + knownOr(file.number(deferred), 0);
  };
  const double lost = withDeferred("checkup/uncorrected_errors", "checkup/deferred_errors");
  const double newlyLost =
      withDeferred("checkup/new_uncorrected_errors", "checkup/new_deferred_errors");
  const double corrected = file.number("checkup/corrected_errors");
  const double newlyCorrected = file.number("checkup/new_corrected_errors");
  const double everLost = file.number("checkup/lifetime_uncorrected_errors");
  const Finding finding{
      known(lost, corrected) ? format("%.0f, and %.0f corrected", lost, corrected) : notRead,
      "none uncorrected, and none during the check"};
  constexpr const char* reset =
      "Have the GPU reset. If errors come again, send the report to the vendor.";
  if (newlyLost > 0) {
    return finding.bad(
        format("The GPU could not correct errors during this check, %.0f in all.", newlyLost),
        reset);
  }
  if (lost > 0) {
    return finding.bad(
        "The GPU has had errors that it could not correct, since its driver was loaded.", reset);
  }
  if (newlyCorrected > 0) {
    return finding.warn(
        format(
            "The GPU corrected errors during this check, %.0f in all. Its memory may be failing.",
            newlyCorrected),
        "Run again. If the count keeps growing, send the report to the vendor.");
  }
  // Without persistence mode, NVIDIA's driver forgets its own counts whenever the GPU is idle.
  if (everLost > 0) {
    return finding.showing(format("%.0f in its lifetime", everLost))
        .warn("The GPU has had errors that it could not correct, before its driver was loaded.",
              "Look for their dates in the kernel's log, as Xid 48, 94 or 95.");
  }
  return finding.okIf(known(lost));
}

Finding checkRetiredMemory(const Evidence& file, const Bounds& bounds) {
  const double retired = file.number("checkup/retired_memory");
  const double most = bounds["retired.warn_count"];
  const Finding finding{known(retired) ? format("%.0f rows or pages", retired) : notRead,
                        format("at most %g, and none that waits or has failed", most)};
  if (file.number("checkup/retirement_failed") == 1) {
    return finding.bad("The GPU could not take a faulty part of its memory out of use.",
                       "Send the report to the vendor, who may replace the GPU.");
  }
  if (file.number("checkup/retirement_pending") == 1) {
    return finding.bad("A faulty part of the memory waits to be taken out of use.",
                       "Have the GPU reset, and run again.");
  }
  if (retired > most) {
    return finding.warn("Many parts of the memory have failed, and were taken out of use.",
                        "Watch the count. If it grows, send the report to the vendor.");
  }
  return finding.okIf(known(retired));
}

Finding checkRecoveryAction(const Evidence& file, const Bounds& /*bounds*/) {
  // These are in the order of NVML's nvmlDeviceGpuRecoveryAction_t.
  constexpr const char* actions[] = {"none",
                                     "reset the GPU",
                                     "reboot the node",
                                     "stop peer traffic",
                                     "drain and reset the GPU",
                                     "recover the IMEX domain",
                                     "reset the PCIe bus",
                                     "reboot the system"};
  const double action = file.number("checkup/recovery_action");
  const bool hasName = action >= 0 && action < static_cast<double>(std::size(actions));
  const Finding finding{hasName ? actions[static_cast<int>(action)] : format("number %g", action),
                        "the driver asks for none"};
  if (action > 0) {
    return finding.bad("The driver has met a fault from which the GPU cannot recover by itself.",
                       "Do what it asks, and look for the fault in the kernel's log, as an Xid.");
  }
  return finding.okIf(action == 0);
}

// Only new errors count, because a link also has some while it starts.
Finding checkLinkErrors(const Evidence& file, const Bounds& /*bounds*/) {
  const double replays = file.number("checkup/new_pcie_replays");
  const double recoveries = file.number("checkup/new_peer_link_recoveries");
  const double errors = file.number("checkup/new_peer_link_errors") + knownOr(recoveries, 0);
  const Finding finding{known(replays, errors)
                            ? format("%.0f on PCIe, %.0f to peers", replays, errors)
                        : known(replays) ? format("%.0f on PCIe", replays)
                        : known(errors)  ? format("%.0f to peers", errors)
                                         : notRead,
                        "no replay or error during the check"};
  constexpr const char* reseat = "Run again. If they keep coming, have the GPU reseated.";
  if (recoveries > 0) {
    return finding.bad("A link to another GPU broke down during this check, and had to restart.",
                       reseat);
  }
  if (errors > 0) {
    return finding.warn("An NVLink or xGMI link damaged packets during this check.", reseat);
  }
  if (replays > 0) {
    return finding.warn("The PCIe link had to send packets again, which shows a poor signal.",
                        reseat);
  }
  return finding.okIf(known(replays) || known(errors));
}

}  // namespace perf::doctor
