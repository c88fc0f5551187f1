#include "run/runner.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "measure/partner.h"
#include "output/console.h"
#include "perf/case.h"
#include "perf/detail/progress.h"
#include "perf/detail/text.h"
#include "resources/block.h"
#include "run/failures.h"
#include "run/marker.h"
#include "run/server.h"
#include "timer.h"

namespace perf {
namespace {

// Runs one case's body and returns its result. Throws Skip for a skip, and any other exception for
// a failure.
Result measureCase(const std::function<void(Case&)>& body) {
  // Clear the last error, or this case's first launch would report an earlier case's.
  static_cast<void>(hipGetLastError());
  // Restore the device, in case the previous case failed after hipSetDevice.
  HIPCHECK(hipSetDevice(options().device));
  Case c;
  std::optional<std::string> reason;
  std::optional<std::string> skipReason;
  try {
    body(c);
  } catch (const Failure& failure) {
    reason = failure.what();
  } catch (const Skip& skip) {
    skipReason = skip.what();
  } catch (const std::bad_alloc&) {
    skipReason = outOfHostMemory;
  }
  if (const std::optional<std::string> late = takeLateFailure()) {
    reason = reason ? *reason + "; and, in releasing, " + *late : *late;
  }
  if (reason) {
    throw Failure(*reason);
  }
  skipUnless(!skipReason, skipReason.value_or(""));
  if (c.result().seconds.count == 0) {
    throw Failure("the case timed nothing");
  }
  return c.result();
}

// A case that skips or runs out of memory may only lack what the partner process holds. So it is
// tried once more, after the partner has freed that.
Result measureBesidePartner(Partner& partner, const std::function<void(Case&)>& body) {
  try {
    return measureCase(body);
  } catch (const Skip&) {
    if (!partner.askForRoom()) {
      throw;
    }
  } catch (const Failure& failure) {
    const std::string_view reason = failure.what();
    if (reason.find(errorText(hipErrorOutOfMemory)) == std::string::npos || !partner.askForRoom()) {
      throw;
    }
  }
  return measureCase(body);
}

}  // namespace

Runner::Runner(RunLog& log, DisturbanceWatch& watch, const std::vector<Name>& cases,
               std::vector<int> selected, bool originalLines)
    : log_(log), watch_(watch), selected_(std::move(selected)), originalLines_(originalLines) {
  widths_.label = caseLabel(options().program, selected_.back()).size();
  std::vector<std::string> names;
  for (const int index : selected_) {
    names.push_back(cases[index].text());
    widths_.name = std::max(widths_.name, names.back().size());
  }
  if (Partner* partner = Partner::current()) {
    partner->plan(names, releaseSpareBlocks);
  }
}

std::optional<Result> Runner::run(const Name& name, const std::function<void(Case&)>& body) {
  const int index = nextIndex_++;
  if (!std::binary_search(selected_.begin(), selected_.end(), index)) {
    return std::nullopt;
  }
  checkCleanUp();
  ++casesStarted_;
  if (options().progress || isRunInRounds() || isatty(STDERR_FILENO) != 0) {
    printProgress(format("[%zu/%zu] %s", casesStarted_, selected_.size(), name.text().c_str()));
  }
  reportProgress();
  Partner* const partner = Partner::current();
  if (partner != nullptr) {
    partner->arrive(name.text());
  }
  log_.startCase(name, index);

  const double start = CPerfCounter::Now();
  Result result;
  try {
    const Marker marker(name.text());
    result = partner != nullptr ? measureBesidePartner(*partner, body) : measureCase(body);
    flagDisturbances(result);
  } catch (const Skip& skip) {
    log_.addSkip({name.text(), index, skip.what(), name.axes()});
    printNote(format("%s %s skipped: %s", caseLabel(options().program, index).c_str(),
                     name.text().c_str(), skip.what()));
    return std::nullopt;
  } catch (const OutputError&) {
    throw;
  } catch (...) {
    reportFailure({name.text(), index, describeThrown(), name.axes()});
    return std::nullopt;
  }
  result.name = name.text();
  result.index = index;
  result.elapsedSeconds = std::max(CPerfCounter::Now() - start, 0.0);
  result.axes = name.axes();
  log_.addResult(result);
  if (options().smoke) {
    printCommon(smokeLine(options().program, result, widths_));
    return std::nullopt;
  }
  if (!originalLines_) {
    print(resultLine(options().program, result, widths_));
  }
  return result;
}

// The check launches a kernel, which could take a first use away from the next cold case. So a cold
// case gets its flags from the next check, and then only in the result file.
void Runner::flagDisturbances(Result& result) {
  if (std::count(result.flags.begin(), result.flags.end(), "cold") > 0) {
    ++uncheckedColdResults_;
    return;
  }
  const std::vector<std::string> flags = watch_.flagsSinceLastCheck();
  log_.flagLastResults(std::exchange(uncheckedColdResults_, 0), flags);
  result.flags.insert(result.flags.end(), flags.begin(), flags.end());
}

void Runner::flagLastColdCases() {
  // After a failure, the device may refuse every call.
  if (uncheckedColdResults_ > 0 && !hasFailed_) {
    log_.flagLastResults(std::exchange(uncheckedColdResults_, 0), watch_.flagsSinceLastCheck());
  }
}

bool Runner::wasDisturbed() {
  flagLastColdCases();
  return watch_.hasSeenAny();
}

void Runner::print(const std::string& line) {
  const std::optional<std::string> heading = std::exchange(heading_, std::nullopt);
  if (!options().smoke) {
    printCommon(heading ? *heading + "\n" + line : line);
  }
}

void Runner::printCommon(const std::string& line) {
  if (options().display) {
    printLine(line);
  }
}

void Runner::fail(const std::string& name, const std::string& reason) {
  reportFailure({name, std::nullopt, reason});
}

void Runner::checkCleanUp() {
  if (const std::optional<std::string> failure = takeLateFailure()) {
    fail("clean-up", *failure);
  }
}

void Runner::reportFailure(const Unmeasured& failure) {
  hasFailed_ = true;
  log_.addFailure(failure);
  const std::string label =
      failure.index ? caseLabel(options().program, *failure.index) : options().program;
  // Scripts look for the original programs' errors on stdout.
  printError(originalLines_ ? stdout : stderr, label + " " + failure.name + ": " + failure.reason);
}

}  // namespace perf
