// Checks of the GPU's memory: its bandwidth and its allocation.
#include <algorithm>

#include "doctor/checks.h"
#include "perf/detail/text.h"
#include "perf/units.h"

namespace perf::doctor {
namespace {

Finding checkBandwidth(const Evidence& file, const Bounds& bounds, const Row& row) {
  const double rate = row.gigabytesPerSecond();
  const double limit = file.number("device/memory_bytes_per_second") / 1e9;
  const double percent = 100 * ratio(rate, limit);
  const std::string prefix = isMi300a(file) ? "memory.mi300a_" : "memory.";
  const double badPercent = bounds[prefix + "bad_percent"];
  const double least = std::max({bounds[prefix + "warn_percent"], badPercent,
                                 isH100OrH200(file) ? bounds["memory.h100_warn_percent"] : 0});
  const double floor = bounds["memory.floor_gb_per_s"];
  Finding finding{known(percent) ? format("%.0f GB/s, %.0f%%", rate, percent)
                  : known(rate)  ? format("%.1f GB/s", rate)
                                 : notMeasured,
                  known(limit) ? format("over %g%% of %.0f GB/s, its clock x its bus", least, limit)
                               : format("over %g GB/s: only a floor, as no limit is known", floor)};
  finding.howToJudge = runInFull;
  if (file.isBusy()) {
    return finding.showing(disturbed);
  }
  if (!file.isGpu()) {
    return finding.expecting("only the right data, because this is no GPU").okIf(known(rate));
  }
  if (row.bytes <= 4 * knownOr(file.number("device/cache_bytes"), 32_MiB)) {
    finding.howToJudge =
        "Too little of its memory was free. Find what holds it with nvidia-smi or amd-smi process, "
        "and run again when that has ended.";
    return finding.expecting("the buffer was too small to defeat the cache");
  }
  if (known(percent) ? percent < badPercent : rate < floor) {
    return finding.bad(
        "The GPU's clocks are low, or its memory is failing.",
        "Read the clocks and errors with nvidia-smi -q or amd-smi metric, under load.");
  }
  if (percent < least) {
    return finding.warn(
        "A clock may be locked or capped, or a display may share the memory.",
        "Compare the clocks under load with their maxima, in nvidia-smi or amd-smi.");
  }
  return finding.okIf(known(rate));
}

}  // namespace

Finding checkMemoryRead(const Evidence& file, const Bounds& bounds) {
  return checkBandwidth(
      file, bounds, file.slowestCase("^(doctor/memory/read|bandwidth/read/traffic/[0-9]+GiB)$"));
}

Finding checkMemoryWrite(const Evidence& file, const Bounds& bounds) {
  return checkBandwidth(
      file, bounds, file.slowestCase("^(doctor/memory/write|bandwidth/write/traffic/[0-9]+GiB)$"));
}

Finding checkAllocation(const Evidence& file, const Bounds& bounds) {
  const double milliseconds = file.slowestCase("^doctor/allocation$").nanoseconds / 1e6;
  const double most = std::min(bounds["allocation.warn_ms"], bounds["allocation.bad_ms"]);
  const Finding finding{known(milliseconds) ? format("%.2f ms", milliseconds) : notMeasured,
                        format("under %g ms for 16 MiB, as it only maps memory", most)};
  if (!isIdleGpu(file)) {
    return leftUnjudged(file, finding);
  }
  if (milliseconds > bounds["allocation.bad_ms"]) {
    return finding.bad(
        "The driver is stalled, or must move memory out to make room.",
        "Read the driver's messages in dmesg, and see how much of the memory is free.");
  }
  if (milliseconds > most) {
    return finding.warn("Something else may hold the driver's lock, such as a monitoring tool.",
                        "Stop the tools that poll the GPU, and run again.");
  }
  return finding.okIf(known(milliseconds));
}

}  // namespace perf::doctor
