#include "doctor/health.h"

#include <algorithm>

#include "perf/detail/text.h"

namespace perf::doctor {
namespace {

// What a check's bounds rest on. The line says so if that is no measurement on the same model.
enum class Basis : uint8_t { noBound, triedOnH100, untried };

struct Rule {
  const char* name;  // Stored files and users' scripts know a check by this.
  const char* title;
  Finding (*check)(const Evidence&, const Bounds&);
  Basis basis = Basis::noBound;
  bool (*applies)(const Evidence&) = nullptr;  // If this is false, the check gets no line.
};

// Only NVIDIA's later drivers name one.
bool hasRecoveryAction(const Evidence& file) {
  return known(file.number("checkup/recovery_action"));
}
bool expectsGpus(const Evidence& file) { return known(file.number("checkup/expected_gpus")); }

// Every check, in the order of the doctor's screen.
constexpr Rule allRules[] = {
    {"memory-read", "memory read", checkMemoryRead, Basis::triedOnH100},
    {"memory-write", "memory write", checkMemoryWrite, Basis::triedOnH100},
    {"memory-test", "memory test", checkMemoryTest, Basis::noBound, hasMemoryTest},
    {"fp32", "FP32", checkFp32, Basis::triedOnH100, hasFp32},
    {"fp64", "FP64", checkFp64, Basis::triedOnH100, hasFp64},
    {"burn", "burn-in", checkBurn, Basis::triedOnH100, hasBurn},
    {"link-to-gpu", "link to GPU", checkLinkToGpu, Basis::triedOnH100},
    {"link-from-gpu", "link from GPU", checkLinkFromGpu, Basis::triedOnH100},
    {"link-both-ways", "link both ways", checkLinkBothWays, Basis::triedOnH100},
    {"peer-links", "peer links", checkPeerLinks, Basis::untried, hasPeers},
    {"launch", "launch call", checkLaunchCall, Basis::triedOnH100},
    {"synchronization", "launch and wait", checkLaunchAndWait, Basis::triedOnH100},
    {"overlap", "overlap", checkOverlap, Basis::triedOnH100},
    {"allocation", "allocation", checkAllocation, Basis::triedOnH100},
    {"verification", "verification", checkVerification},
    {"link-width", "link width", checkLinkWidth},
    {"link-speed", "link speed", checkLinkSpeed},
    {"link-errors", "link errors", checkLinkErrors},
    {"gpu-count", "GPU count", checkGpuCount, Basis::noBound, expectsGpus},
    {"numa", "NUMA placement", checkNuma},
    {"cpu-quota", "CPU quota", checkCpuQuota},
    {"throttling", "throttling", checkThrottling},
    {"power-cap", "power cap", checkPowerCap},
    {"ecc", "ECC errors", checkEcc},
    {"retired-memory", "retired memory", checkRetiredMemory},
    {"recovery-action", "recovery action", checkRecoveryAction, Basis::noBound, hasRecoveryAction},
    {"other-users", "other users", checkOtherUsers},
    {"variables", "variables", checkVariables},
    {"build", "build", checkBuild},
    {"runtime-library", "runtime library", checkRuntimeLibrary},
};

std::string titlesOf(const std::vector<Check>& checks) {
  std::string titles;
  for (const Check& check : checks) {
    titles += (titles.empty() ? "" : ", ") + check.title;
  }
  return titles;
}

// Returns the verdict and the answer.
std::pair<std::string, std::string> conclusionOf(const std::vector<Check>& checks,
                                                 const Evidence& file) {
  std::map<std::string, std::vector<Check>> thatAre;
  std::vector<Check> needed;
  for (const Check& check : checks) {
    thatAre[check.finding.verdict].push_back(check);
    if (check.finding.verdict == "unknown" && !check.finding.howToJudge.empty()) {
      needed.push_back(check);
    }
  }
  if (!thatAre["bad"].empty()) {
    return {"bad", "These checks are bad: " + titlesOf(thatAre["bad"]) + "."};
  }
  const std::string cannot = "This GPU cannot be judged, because ";
  if (file.isBusy()) {
    return {"undecided", cannot + "another process is using it. Run again when that has ended."};
  }
  if (!needed.empty()) {
    return {"undecided", cannot + "these checks could not be made: " + titlesOf(needed) + ". " +
                             needed.front().finding.howToJudge};
  }
  if (file.number("complete") == 0) {
    return {"undecided", cannot + "the run did not finish. Run it again."};
  }
  if (!thatAre["warn"].empty()) {
    return {"warn", "Nothing is bad, but these checks warn: " + titlesOf(thatAre["warn"]) + "."};
  }
  return {"ok", format("Nothing is bad: %zu of the checks are ok, and %zu could not be made.",
                       thatAre["ok"].size(), thatAre["unknown"].size())};
}

std::string sentenceAbout(const Bounds& bounds) {
  std::string settings;
  for (const auto& [name, value] : bounds.changed()) {
    settings += format("%s%s = %g", settings.empty() ? "" : ", ", name.c_str(), value);
  }
  return settings.empty() ? "" : " These bounds are not the defaults: " + settings + ".";
}

Finding findingOf(const Rule& rule, const Evidence& file, const Bounds& bounds) {
  Finding finding = rule.check(file, bounds);
  const bool isUntried =
      rule.basis == Basis::untried || (rule.basis == Basis::triedOnH100 && !isH100OrH200(file));
  if (isUntried && file.isGpu() && finding.verdict != "unknown") {
    finding.expected += " (untried on this model)";
  }
  if (finding.verdict == "warn" && bounds["strict"] != 0) {
    finding.verdict = "bad";
  }
  return finding;
}

std::vector<Check> checksOf(const Evidence& file, const Bounds& bounds) {
  std::vector<Check> checks;
  for (const Rule& rule : allRules) {
    if (rule.applies == nullptr || rule.applies(file)) {
      checks.push_back({rule.name, rule.title, findingOf(rule, file, bounds)});
    }
  }
  return checks;
}

// A file is judged by each case's best round, which must not hide a fault that comes and goes. So
// the doctor's own rows are judged round by round too. Returns whether that changed a check.
bool addFaultsOfRounds(std::vector<Check>& checks, const Evidence& file, const Bounds& bounds) {
  std::map<double, std::vector<Row>> rounds;
  for (const Row& row : file.rows) {
    if (known(row.round) && row.name.rfind("doctor/", 0) == 0) {
      rounds[row.round].push_back(row);
    }
  }
  Evidence round{file.numbers, file.texts, file.variables, file.hasEnvironment, {}, {}, {}};
  bool hasChanged = false;
  for (const auto& [number, rows] : rounds) {
    round.rows = rows;
    for (const Check& own : checksOf(round, bounds)) {
      for (Check& check : checks) {
        if (check.name == own.name && own.finding.verdict == "bad" &&
            check.finding.verdict != "bad") {
          check = own;
          hasChanged = true;
        }
      }
    }
  }
  return hasChanged;
}

}  // namespace

const Check* Checkup::find(const std::string& name) const {
  const auto found = std::find_if(checks.begin(), checks.end(),
                                  [&](const Check& check) { return check.name == name; });
  return found != checks.end() ? &*found : nullptr;
}

Checkup examine(const Evidence& file, const Bounds& bounds) {
  std::vector<Check> checks = checksOf(file, bounds);
  const bool comesAndGoes = addFaultsOfRounds(checks, file, bounds);
  auto [verdict, answer] = conclusionOf(checks, file);
  answer += comesAndGoes ? " That was so in some rounds only." : "";
  const char* platform = file.isGpu() ? "" : "This is the host platform, which is no GPU. ";
  return {checks, verdict, platform + answer + sentenceAbout(bounds), bounds.changed(),
          file.checksum()};
}

}  // namespace perf::doctor
