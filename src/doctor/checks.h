// The checks. Each is a function of a result file and the bounds.
//
// To add one, write it in the file of its subject, declare it here, and give it a row in the table
// of health.cpp. Its bounds go into the table of bounds.cpp.
#pragma once

#include <string>

#include "doctor/bounds.h"
#include "doctor/evidence.h"
#include "machine/memory_limit.h"

namespace perf::doctor {

// What one check has found. It is `unknown` until one of the functions below gives it a verdict.
struct Finding {
  std::string figure;
  std::string expected;
  std::string verdict = "unknown";  // ok, warn, bad or unknown
  std::string cause = {};           // the likely cause of a fault
  std::string advice = {};          // the next thing to try
  // A check that sets this must have a verdict for the GPU to pass. It says how to get one.
  std::string howToJudge = {};

  Finding ok() const { return okIf(true); }
  Finding okIf(bool isShown) const { return with(isShown ? "ok" : "unknown", "", ""); }
  Finding warn(const std::string& why, const std::string& next) const {
    return with("warn", why, next);
  }
  Finding bad(const std::string& why, const std::string& next) const {
    return with("bad", why, next);
  }
  Finding with(const char* word, const std::string& why, const std::string& next) const {
    return {figure, expected, word, why, next, howToJudge};
  }

  // These two return a copy with another text.
  Finding showing(const std::string& text) const {
    return {text, expected, verdict, cause, advice, howToJudge};
  }
  Finding expecting(const std::string& text) const {
    return {figure, text, verdict, cause, advice, howToJudge};
  }
};

constexpr const char* notMeasured = "not measured";
constexpr const char* notRead = "not known";
constexpr const char* disturbed = "disturbed";
constexpr const char* noGpu = "nothing, because this is no GPU";
constexpr const char* runInFull =
    "A case was left out, skipped or disturbed, or had one sample. Run hipPerfDoctor in full, "
    "without --filter or --iterations, while nothing else uses the GPU or its memory.";

// Most figures say nothing on the host platform, or while another process uses the GPU.
inline bool isIdleGpu(const Evidence& file) { return file.isGpu() && !file.isBusy(); }
inline Finding leftUnjudged(const Evidence& file, const Finding& finding) {
  return file.isGpu() ? finding.showing(disturbed) : finding.expecting(noGpu);
}

// These are the only models on which the bounds have been tried.
inline bool isH100OrH200(const Evidence& file) {
  return matches(file.text("device/name"), "^NVIDIA (H100 80GB HBM3|H200)$");
}
inline bool isMi300a(const Evidence& file) {
  return perf::isMi300a(file.text("device/name"), file.text("device/architecture"),
                        file.number("device/compute_units"));
}

// memory_checks.cpp
Finding checkMemoryRead(const Evidence& file, const Bounds& bounds);
Finding checkMemoryWrite(const Evidence& file, const Bounds& bounds);
Finding checkAllocation(const Evidence& file, const Bounds& bounds);

// load_checks.cpp. Each `has` function says whether its check applies to a file.
Finding checkMemoryTest(const Evidence& file, const Bounds& bounds);
Finding checkFp32(const Evidence& file, const Bounds& bounds);
Finding checkFp64(const Evidence& file, const Bounds& bounds);
Finding checkBurn(const Evidence& file, const Bounds& bounds);
bool hasMemoryTest(const Evidence& file);
bool hasFp32(const Evidence& file);
bool hasFp64(const Evidence& file);
bool hasBurn(const Evidence& file);

// error_checks.cpp
Finding checkEcc(const Evidence& file, const Bounds& bounds);
Finding checkRetiredMemory(const Evidence& file, const Bounds& bounds);
Finding checkRecoveryAction(const Evidence& file, const Bounds& bounds);
Finding checkLinkErrors(const Evidence& file, const Bounds& bounds);

// link_checks.cpp
Finding checkLinkToGpu(const Evidence& file, const Bounds& bounds);
Finding checkLinkFromGpu(const Evidence& file, const Bounds& bounds);
Finding checkLinkBothWays(const Evidence& file, const Bounds& bounds);
Finding checkLinkWidth(const Evidence& file, const Bounds& bounds);
Finding checkLinkSpeed(const Evidence& file, const Bounds& bounds);
double copyGigabytesPerSecond(const Evidence& file, const char* way);  // H2D or D2H

// peer_checks.cpp
Finding checkPeerLinks(const Evidence& file, const Bounds& bounds);
bool hasPeers(const Evidence& file);

// launch_checks.cpp
Finding checkLaunchCall(const Evidence& file, const Bounds& bounds);
Finding checkLaunchAndWait(const Evidence& file, const Bounds& bounds);
Finding checkOverlap(const Evidence& file, const Bounds& bounds);

// state_checks.cpp
Finding checkVerification(const Evidence& file, const Bounds& bounds);
Finding checkThrottling(const Evidence& file, const Bounds& bounds);
Finding checkPowerCap(const Evidence& file, const Bounds& bounds);
Finding checkOtherUsers(const Evidence& file, const Bounds& bounds);

// setup_checks.cpp
Finding checkGpuCount(const Evidence& file, const Bounds& bounds);
Finding checkNuma(const Evidence& file, const Bounds& bounds);
Finding checkCpuQuota(const Evidence& file, const Bounds& bounds);
Finding checkVariables(const Evidence& file, const Bounds& bounds);
Finding checkBuild(const Evidence& file, const Bounds& bounds);
Finding checkRuntimeLibrary(const Evidence& file, const Bounds& bounds);

}  // namespace perf::doctor
