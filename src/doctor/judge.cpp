#include "doctor/judge.h"

#include <cstdint>

#include "doctor/checkup_screen.h"
#include "doctor/result_text.h"
#include "doctor/text_file.h"
#include "output/console.h"
#include "output/run_log.h"
#include "perf/detail/text.h"
#include "perf/errors.h"

namespace perf::doctor {
namespace {

int judgeFile(const Options& options) {
  // This checks the output path first, and notices if another run writes it from now on.
  RunLog log(options);
  const std::string given =
      readTextFile(options.judgePath == "-" ? "/dev/stdin" : options.judgePath, 1_GiB);
  Evidence file = evidenceIn(given);
  const std::string text = withoutSecrets(given);
  if (text != given) {
    file = evidenceIn(text);  // A finding may quote a variable or a reason.
  }
  const Checkup checkup = examine(file, Bounds(options, file.ownBounds));
  log.write(withFindings(text, checkup), /*hasFigures=*/!file.rows.empty());
  if (options.display) {
    printLine(oneLine(format("%s on %s: %s, %s", options.program.c_str(), options.judgePath.c_str(),
                             file.text("device/name").c_str(), file.text("host_name").c_str())));
    for (const std::string& line : checkupLines(checkup, SIZE_MAX)) {
      printLine(line);
    }
  }
  return printAnswer(checkup);
}

}  // namespace

int judgeOrShowLimits(const Options& options) {
  ignoreWriteSignals();
  try {
    if (options.showLimits && !options.judgePath.empty()) {
      throw UsageError("Bad judge argument: --judge does not go with --show-limits");
    }
    if (options.showLimits) {
      printLine(Bounds(options).listing());
      return exitPassed;
    }
    return judgeFile(options);
  } catch (const BadFile& error) {
    throw UsageError(
        oneLine(format("Bad judge argument: %s: %s", options.judgePath.c_str(), error.what())));
  } catch (const OutputError& error) {
    printError(stderr, error.what());
    return exitFailed;
  }
}

}  // namespace perf::doctor
