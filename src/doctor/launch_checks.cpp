// Checks of how kernels are launched, waited for and overlapped with copies.
#include <algorithm>

#include "doctor/checks.h"
#include "perf/detail/text.h"
#include "perf/units.h"

namespace perf::doctor {
namespace {

double roundTripMicroseconds(const Evidence& file) {
  constexpr const char* cases =
      "^(doctor/launch/round-trip|launch/round-trip/hipStreamSynchronize)$";
  return file.slowestCase(cases).nanoseconds / 1e3;
}

std::string microsecondsText(double time) {
  return known(time) ? format("%.1f us", time) : notMeasured;
}

}  // namespace

Finding checkLaunchCall(const Evidence& file, const Bounds& bounds) {
  const double microseconds =
      file.slowestCase("^(doctor/launch/call|launch/enqueue/idle)$").nanoseconds / 1e3;
  const double roundTrip = roundTripMicroseconds(file);
  const double most = std::min(bounds["launch.warn_us"], bounds["launch.bad_us"]);
  const Finding finding{microsecondsText(microseconds),
                        format("under %g us, as it only queues the kernel", most)};
  if (!isIdleGpu(file)) {
    return leftUnjudged(file, finding);
  }
  if (microseconds > bounds["launch.bad_us"]) {
    return finding.bad("A profiler, a debugger or a layer of virtualization handles each launch.",
                       "Run without such tools, and compare a machine that has none.");
  }
  if (const double percent = bounds["launch.warn_percent"];
      ratio(microseconds, roundTrip) > percent / 100) {
    return finding
        .expecting(format("under %g%% of %.1f us, a launch and its wait", percent, roundTrip))
        .warn("The call takes as long as a round trip, so it seems to wait for its kernel.",
              "Look for a variable or a tool that makes launches block.");
  }
  if (microseconds > most) {
    return finding.warn("The CPU is slow or busy, or a tool handles each launch.",
                        "Check the CPU's load and its frequency governor.");
  }
  return finding.okIf(known(microseconds));
}

Finding checkLaunchAndWait(const Evidence& file, const Bounds& bounds) {
  const double microseconds = roundTripMicroseconds(file);
  const double most = std::min(bounds["wait.warn_us"], bounds["wait.bad_us"]);
  const Finding finding{microsecondsText(microseconds),
                        format("under %g us, as the kernel is empty", most)};
  if (!isIdleGpu(file)) {
    return leftUnjudged(file, finding);
  }
  if (microseconds > bounds["wait.bad_us"]) {
    return finding.bad(
        "The GPU is shared in time slices, or the waiting thread does not get a CPU.",
        "Look for other users of the GPU, also outside this container or virtual machine.");
  }
  if (microseconds > most) {
    return finding.warn("The waiting thread probably sleeps, or its CPU is busy.",
                        "Run hipPerfWait, which compares the ways to wait.");
  }
  return finding.okIf(known(microseconds));
}

Finding checkOverlap(const Evidence& file, const Bounds& bounds) {
  // These times are in nanoseconds. On a GPU, the cases copy 64 MiB beside a kernel.
  const double inTurn =
      file.slowestCase("^(doctor/overlap|copy-with-compute/H2D)/one-stream$").nanoseconds;
  const double atOnce =
      file.slowestCase("^(doctor/overlap|copy-with-compute/H2D)/two-streams$").nanoseconds;
  const double copy = file.isGpu() ? ratio(64_MiB, copyGigabytesPerSecond(file, "H2D")) : notKnown;
  const double shorter = lesser(copy, inTurn - copy);
  const double hiddenPercent = greater(0, lesser(100, 100 * ratio(inTurn - atOnce, shorter)));
  const double least = bounds["overlap.warn_percent"];
  const Finding finding{known(hiddenPercent)    ? format("%.0f%% hidden", hiddenPercent + 0.0)
                        : known(inTurn, atOnce) ? format("%.2f x one stream", inTurn / atOnce)
                                                : notMeasured,
                        format("a copy and a kernel hide over %s the shorter",
                               least == 50 ? "half" : format("%g%% of", least).c_str())};
  if (!isIdleGpu(file)) {
    return leftUnjudged(file, finding);
  }
  if (shorter < inTurn / 10) {
    return finding.showing("one is too short to tell");
  }
  if (hiddenPercent < least) {
    return finding.warn(
        "Two streams take turns: launches block, or copies do not use a copy engine.",
        "Look at the variables, and run hipPerfOverlap to see what blocks what.");
  }
  return finding.okIf(known(hiddenPercent));
}

}  // namespace perf::doctor
