#include "doctor/checkup_screen.h"

#include <algorithm>

#include "doctor/text_file.h"
#include "output/console.h"
#include "perf/detail/text.h"
#include "perf/errors.h"

namespace perf::doctor {
namespace {

constexpr size_t linesOfExplanation = 2;

std::string tableLine(const Check& check) {
  return format("%-7s  %-15s  %-25s  %s", check.finding.verdict.c_str(), check.title.c_str(),
                check.finding.figure.c_str(), check.finding.expected.c_str());
}

std::vector<const Check*> findingsWorstFirst(const Checkup& checkup) {
  std::vector<const Check*> findings;
  for (const char* verdict : {"bad", "unknown", "warn"}) {
    for (const Check& check : checkup.checks) {
      if (check.finding.verdict == verdict && !check.finding.cause.empty()) {
        findings.push_back(&check);
      }
    }
  }
  return findings;
}

}  // namespace

std::vector<std::string> checkupLines(const Checkup& checkup, size_t mostLines) {
  std::vector<std::string> lines = {tableLine({"", "check", {"figure", "expected", "verdict"}})};
  std::vector<const Check*> explained = findingsWorstFirst(checkup);
  const size_t findings = explained.size();
  const size_t room = mostLines - std::min(mostLines, 1 + checkup.checks.size());
  if (findings * linesOfExplanation > room) {
    explained.resize((std::max<size_t>(room, 1) - 1) / linesOfExplanation);
  }
  for (const Check& check : checkup.checks) {
    lines.push_back(tableLine(check));
    if (std::count(explained.begin(), explained.end(), &check) > 0) {
      lines.push_back("         " + check.finding.cause);
      lines.push_back("         " + check.finding.advice);
    }
  }
  if (explained.size() < findings) {
    lines.push_back(
        format("%zu of the findings had no room for their cause. --json saves them all.",
               findings - explained.size()));
  }
  // A variable's value or a path may hold a line break or an escape sequence.
  std::transform(lines.begin(), lines.end(), lines.begin(), oneLine);
  return lines;
}

int printAnswer(const Checkup& checkup) {
  if (checkup.verdict == "bad") {
    printFailed(checkup.answer);
    return exitFailed;
  }
  if (checkup.verdict == "undecided") {
    printLine("SKIPPED: " + checkup.answer);
    return exitSkipped;
  }
  printLine(checkup.answer);
  printPassed();
  return exitPassed;
}

}  // namespace perf::doctor
