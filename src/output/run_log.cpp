#include "output/run_log.h"

#include <utility>

#include "doctor/checkup_screen.h"
#include "doctor/result_text.h"
#include "doctor/text_file.h"
#include "machine/launcher.h"
#include "machine/libraries.h"
#include "machine/machine.h"
#include "output/console.h"
#include "output/result_line.h"
#include "perf/detail/text.h"
#include "perf/errors.h"
#include "timer.h"

namespace perf {
namespace {

constexpr const char* unfinished = "the program had not finished";

}  // namespace

RunLog::RunLog(const Options& options) : bounds_(options) {
  if (isStandardOutput(options.jsonPath)) {
    jsonStream_ = reserveStandardOutput();
  } else if (!options.jsonPath.empty()) {
    file_.emplace(expandResultPath(options.jsonPath, hostName(), options.program, launcherRank()));
  }
}

void RunLog::start(const Context& context, std::vector<Unmeasured> selected) {
  const std::lock_guard lock(mutex_);
  record_.context = context;
  record_.pending = std::move(selected);
  saving_ = true;
  saveEarly();
}

void RunLog::startCase(const Name& name, int index) {
  const std::lock_guard lock(mutex_);
  caseInProgress_ = {name.text(), index, "", name.axes()};
}

void RunLog::addResult(const Result& result) {
  const std::lock_guard lock(mutex_);
  record_.results.push_back(result);
  endCase(result.index);
}

void RunLog::flagLastResults(size_t count, const std::vector<std::string>& flags) {
  const std::lock_guard lock(mutex_);
  for (size_t place = record_.results.size() - count; place < record_.results.size(); ++place) {
    std::vector<std::string>& own = record_.results[place].flags;
    own.insert(own.end(), flags.begin(), flags.end());
  }
}

void RunLog::addSkip(const Unmeasured& skip) {
  const std::lock_guard lock(mutex_);
  record_.skipped.push_back(skip);
  endCase(skip.index);
}

void RunLog::addFailure(const Unmeasured& failure) {
  const std::lock_guard lock(mutex_);
  record_.failures.push_back(failure);
  endCase(failure.index);
}

void RunLog::addAdvice(const Advice& advice) {
  const std::lock_guard lock(mutex_);
  record_.advice.push_back(advice);
}

doctor::Checkup RunLog::addCheckup(const CheckupReadings& readings) {
  const std::lock_guard lock(mutex_);
  record_.context.checkupReadings = readings;
  return checkup_.emplace(doctor::examine(doctor::evidenceIn(toJson(record_, "")), bounds_));
}

std::string RunLog::text() {
  const std::lock_guard lock(mutex_);
  return toJson(record_, "");
}

size_t RunLog::unmeasuredCount() {
  const std::lock_guard lock(mutex_);
  return record_.skipped.size() + record_.failures.size();
}

void RunLog::dropFromPending(std::optional<int> index) {
  if (!record_.pending.empty() && record_.pending.front().index == index) {
    record_.pending.erase(record_.pending.begin());
  }
}

// Saving as the run goes keeps most results through a crash or SIGKILL. A self-test saves after
// every case, so that the first pending case of its file is the one that crashed.
void RunLog::endCase(std::optional<int> index) {
  dropFromPending(index);
  caseInProgress_.reset();
  if (record_.context.smoke || CPerfCounter::Now() >= nextSave_) {
    saveEarly();
  }
}

// An earlier run's figures stay until this run has one of its own, or it is clear that it has none.
void RunLog::saveEarly() {
  const bool awaitsFigure = record_.results.empty() && !record_.context.smoke;
  if (file_ && !(awaitsFigure && file_->wouldReplaceFigures())) {
    save(unfinished);
  }
}

void RunLog::write(const std::string& text, bool hasFigures) {
  if (file_) {
    file_->write(text, hasFigures);
  } else if (FILE* stream = std::exchange(jsonStream_, nullptr)) {
    checkStandardOutput(std::fputs(text.c_str(), stream) >= 0 && std::fflush(stream) == 0);
  }
}

void RunLog::save(const std::string& incompleteReason) {
  if ((file_ || jsonStream_ != nullptr) && saving_) {
    const double start = CPerfCounter::Now();
    std::string text = toJson(record_, incompleteReason);
    // Judging an early save would only make such saves rarer. A self-test has nothing to judge.
    if (incompleteReason != unfinished && !record_.context.smoke) {
      try {
        text = doctor::withFindings(text, doctor::examine(doctor::evidenceIn(text), bounds_));
      } catch (const doctor::BadFile& error) {
        printWarning(format("the result file gets no findings: %s", error.what()));
      }
    }
    write(text, !record_.results.empty() && !record_.context.smoke);
    // Waiting 50 times as long as this save took keeps saving under 2% of the run, however many
    // cases there are.
    nextSave_ = CPerfCounter::Now() + 50 * (CPerfCounter::Now() - start);
  }
}

void RunLog::saveCatalogue(const Context& context, const std::vector<Name>& cases,
                           const std::vector<int>& selected) {
  write(catalogueJson(context, cases, selected), /*hasFigures=*/false);
}

int RunLog::finish() {
  const std::lock_guard lock(mutex_);
  const size_t failures = record_.failures.size();
  const std::string verdict = failures == 0 ? ""
                                            : format("%zu of %zu cases failed", failures,
                                                     failures + record_.results.size());
  // A runtime loads some libraries only when it needs them, such as its compiler.
  record_.context.libraries.merge(loadedLibraries());
  save(verdict);
  saving_ = false;
  if (checkup_) {
    return doctor::printAnswer(*checkup_);
  }
  if (failures > 0) {
    printFailed(verdict);
    return exitFailed;
  }
  if (record_.results.empty()) {
    printLine("SKIPPED: no selected case can run here");
    return exitSkipped;
  }
  printPassed();
  return exitPassed;
}

void RunLog::abandon(const std::string& reason, bool blameCase) {
  const std::lock_guard lock(mutex_);
  std::string message = reason;
  if (caseInProgress_) {
    message = caseLabel(record_.context.program, *caseInProgress_->index) + " " +
              caseInProgress_->name + ": " + reason;
    if (blameCase) {
      record_.failures.push_back(
          {caseInProgress_->name, caseInProgress_->index, reason, caseInProgress_->axes});
      dropFromPending(caseInProgress_->index);
    }
  }
  try {
    save(message);
  } catch (const OutputError& error) {
    message += error.what() == reason ? "" : std::string("; ") + error.what();
  }
  saving_ = false;
  printError(stderr, message);
}

}  // namespace perf
