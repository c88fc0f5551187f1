#include "doctor/checkup_screen.h"

#include <algorithm>

#include "doctor/text_file.h"
#include "output/console.h"
#include "perf/detail/text.h"
#include "perf/errors.h"

namespace perf::doctor {
namespace {

constexpr size_t linesOfFinding = 3;

std::string tableLine(const Check& check) {
  return format("%-7s  %-15s  %-25s  %s", check.finding.verdict.c_str(), check.title.c_str(),
                check.finding.figure.c_str(), check.finding.expected.c_str());
}

}  // namespace

std::vector<std::string> checkupLines(const Checkup& checkup, size_t mostLines) {
  std::vector<std::string> lines = {tableLine({"", "check", {"figure", "expected", "verdict"}})};
  const auto isPlain = [](const Check& check) { return check.finding.cause.empty(); };
  const auto plain =
      static_cast<size_t>(std::count_if(checkup.checks.begin(), checkup.checks.end(), isPlain));
  const size_t taken = 1 + (checkup.checks.size() - plain) * linesOfFinding;
  // Where the screen is too short, the last checks that have found nothing give way.
  const size_t shown =
      taken + plain <= mostLines ? plain : mostLines - std::min(mostLines, taken + 1);
  size_t seen = 0;
  for (const Check& check : checkup.checks) {
    if (!isPlain(check)) {
      lines.insert(lines.end(), {tableLine(check), "         " + check.finding.cause,
                                 "         " + check.finding.advice});
    } else if (seen++ < shown) {
      lines.push_back(tableLine(check));
    }
  }
  if (shown < plain) {
    lines.push_back(format("%zu more checks found nothing. --json saves them all.", plain - shown));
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
