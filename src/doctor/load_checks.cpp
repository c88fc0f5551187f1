// Checks of the GPU under full load: the test of its memory, its arithmetic, and the burn-in.
#include <algorithm>

#include "doctor/checks.h"
#include "perf/detail/text.h"

namespace perf::doctor {
namespace {

constexpr const char* memoryTestCases = "^(doctor/memory-test|memory-test/traffic/free)$";
constexpr const char* fp32Cases = "^(doctor/compute|arithmetic)/fp32$";
constexpr const char* fp64Cases = "^(doctor/compute|arithmetic)/fp64$";
constexpr const char* burnCase = "^doctor/burn$";

// Only the doctor without --quick must have made these checks. A file of other programs has them
// if it has their cases.
bool isDeep(const Evidence& file) { return file.number("checkup/deep") == 1; }

// Returns what was wrong, if such a case has failed verification.
std::string wrongResultOf(const Evidence& file, const char* pattern) {
  const std::string prefix = "verification failed: ";
  for (const FailedCase& failure : file.failures) {
    if (matches(failure.name, pattern) && failure.reason.rfind(prefix, 0) == 0) {
      return "The check found that " + quotable(failure.reason.substr(prefix.size())) + ".";
    }
  }
  return "";
}

Finding showingWrong(const Finding& finding, const std::string& cause) {
  return finding.showing("wrong results")
      .expecting("only right results")
      .bad(cause, "Run no jobs on this GPU. If it fails again after a reset, have it replaced.");
}

Finding checkArithmetic(const Evidence& file, const Bounds& bounds, const char* cases) {
  const Row row = file.slowestCase(cases);
  const double rate = row.metric("teraflops");
  const double ofAll = row.metric("limit_percent");
  // If several units had one number, it would seem that fewer of them did more.
  const double percent = lesser(ofAll, row.metric("slowest_of_limit_percent"));
  const double least = std::max({bounds["compute.warn_percent"], bounds["compute.bad_percent"],
                                 isH100OrH200(file) ? bounds["compute.h100_warn_percent"] : 0});
  Finding finding{known(rate) ? format("%.3g TFLOP/s", rate) : notMeasured,
                  "right results on every unit; its limit is not known"};
  if (known(percent)) {
    finding.figure += format(", %.0f%%", percent);
    finding.expected = format("over %g%% of its lanes x its clock, on every unit", least);
  }
  finding.howToJudge = isDeep(file) ? runInFull : "";
  if (const std::string wrong = wrongResultOf(file, cases); !wrong.empty()) {
    return showingWrong(finding, wrong);
  }
  if (file.isBusy()) {
    return finding.showing(disturbed);
  }
  if (!file.isGpu()) {
    return finding.expecting("only the right results, because this is no GPU").okIf(known(rate));
  }
  const std::string slowest =
      format("Compute unit %.0f ran at %.0f%% of the speed of the others.",
             row.metric("slowest_unit"), row.metric("slowest_of_median_percent"));
  const char* again = "Run again. If it is the same unit, send the report to the vendor.";
  const char* readClocks = "Read the clocks under load with nvidia-smi -q or amd-smi metric.";
  if (row.metric("slowest_of_median_percent") < bounds["compute.unit_bad_percent"]) {
    return finding.bad(slowest, again);
  }
  if (ofAll < bounds["compute.bad_percent"]) {
    return finding.bad("The GPU's clock is low, or some of its units do no work.", readClocks);
  }
  if (const double units = row.metric("units"); units < file.number("device/compute_units")) {
    // If the whole rate is right, the units have worked, and only their numbers were not told
    // apart.
    return finding.with(ofAll < least ? "bad" : "warn",
                        format("Only %.0f of the %.0f compute units were seen at work.", units,
                               file.number("device/compute_units")),
                        "Look for a mask of compute units, or a limit of MPS.");
  }
  if (ofAll < least) {
    return finding.warn("The clock may be locked, or held down by the power cap.", readClocks);
  }
  return percent < least ? finding.warn(slowest, again) : finding.okIf(known(rate));
}

}  // namespace

bool hasMemoryTest(const Evidence& file) { return isDeep(file) || file.hasCase(memoryTestCases); }
bool hasFp32(const Evidence& file) { return isDeep(file) || file.hasCase(fp32Cases); }
bool hasFp64(const Evidence& file) { return isDeep(file) || file.hasCase(fp64Cases); }
bool hasBurn(const Evidence& file) { return known(file.number("checkup/burn_seconds")); }

Finding checkMemoryTest(const Evidence& file, const Bounds& /*bounds*/) {
  // A test counts whatever its time says, so it may have one sample. The largest is shown.
  Row row;
  for (const Row& one : file.rows) {
    const double percent = one.metric("tested_percent");
    if (percent > knownOr(row.metric("tested_percent"), -1) && matches(one.name, memoryTestCases)) {
      row = one;
    }
  }
  const double percent = row.metric("tested_percent");
  Finding finding{known(percent) ? format("%.1f%% tested", percent) : notMeasured,
                  "no bad bit in the free memory"};
  finding.howToJudge = isDeep(file) ? runInFull : "";
  if (const std::string wrong = wrongResultOf(file, memoryTestCases); !wrong.empty()) {
    return showingWrong(finding, wrong);
  }
  if (row.hasFlag("partial")) {
    // What holds memory without computing is most often a display, which is there to stay.
    return finding.with(file.number("checkup/other_processes") > 0 ? "unknown" : "warn",
                        "Another process has the GPU or its memory, so most was left untested.",
                        "Find it with nvidia-smi or amd-smi process, and run again without it.");
  }
  return finding.okIf(known(percent));
}

Finding checkFp32(const Evidence& file, const Bounds& bounds) {
  return checkArithmetic(file, bounds, fp32Cases);
}

Finding checkFp64(const Evidence& file, const Bounds& bounds) {
  return checkArithmetic(file, bounds, fp64Cases);
}

Finding checkBurn(const Evidence& file, const Bounds& bounds) {
  const Row row = file.slowestCase(burnCase);
  const double kept = row.metric("kept_percent");
  const double least = std::max(bounds["burn.warn_percent"], bounds["burn.bad_percent"]);
  Finding finding{
      known(kept) ? format("%.3g TFLOP/s, kept %.0f%%", row.metric("teraflops"), kept)
                  : notMeasured,
      format("right results by %s for %g s, keeping %g%%",
             file.text("burn/method").empty() ? "products" : file.text("burn/method").c_str(),
             file.number("checkup/burn_seconds"), least)};
  finding.howToJudge = runInFull;
  if (const std::string wrong = wrongResultOf(file, burnCase); !wrong.empty()) {
    return showingWrong(finding, wrong);
  }
  if (!file.isGpu()) {
    return finding.expecting("only the right results, because this is no GPU").okIf(known(kept));
  }
  const double clock =
      100 * ratio(file.number("checkup/burn_core_mhz"), file.number("gpu_state/max_core_mhz"));
  if (clock < bounds["burn.clock_bad_percent"]) {
    return finding.showing(format("at %.0f%% of its clock", clock))
        .expecting(format("over %g%% of its highest clock", bounds["burn.clock_bad_percent"]))
        .bad("Under full load the GPU's clock stays far too low.",
             "Check the power cap, the power cables and the cooling.");
  }
  if (kept < least) {
    return finding.with(kept < bounds["burn.bad_percent"] ? "bad" : "warn",
                        "The rate sagged for a part of the burn, as it does when a card overheats.",
                        "See its clock and temperature in hipperf report, and check the cooling.");
  }
  return finding.okIf(known(kept));
}

}  // namespace perf::doctor
