// Collects what a run finds and keeps the result file up to date. The watchdog's thread may
// call it at any time.
#pragma once

#include <cstdio>
#include <mutex>
#include <optional>

#include "doctor/health.h"
#include "output/result_file.h"
#include "output/run_record.h"
#include "perf/options.h"

namespace perf {

class RunLog {
 public:
  // Throws UsageError if the result file cannot be written, or the file of --limits is unfit.
  explicit RunLog(const Options& options);

  // Starts saving the result file. Nothing is written earlier, so a run that finds no
  // device leaves an old file alone.
  void start(const Context& context, std::vector<Unmeasured> selected = {});
  void startCase(const Name& name, int index);
  void addResult(const Result& result);
  // Adds the flags to the last `count` results.
  void flagLastResults(size_t count, const std::vector<std::string>& flags);
  void addSkip(const Unmeasured& skip);
  void addFailure(const Unmeasured& failure);
  void addAdvice(const Advice& advice);

  // Judges the run so far by the health rules. finish() then gives that verdict.
  doctor::Checkup addCheckup(const CheckupReadings& readings);
  // Returns the result file's text so far, without findings.
  std::string text();
  // Returns the number of cases that were skipped or have failed.
  size_t unmeasuredCount();

  // For --list: writes the selected cases to the result file, if there is one.
  void saveCatalogue(const Context& context, const std::vector<Name>& cases,
                     const std::vector<int>& selected);

  // For --judge: writes this text to the result file, if there is one.
  void write(const std::string& text, bool hasFigures);

  // Writes the file, prints the verdict and returns the exit code.
  int finish();
  // Ends the run early: writes the file and prints the reason. If `blameCase` is true, the case in
  // progress is recorded as failed.
  void abandon(const std::string& reason, bool blameCase);

 private:
  void endCase(std::optional<int> index);
  void dropFromPending(std::optional<int> index);
  void saveEarly();
  void save(const std::string& incompleteReason);

  std::mutex mutex_;
  std::optional<ResultFile> file_;
  FILE* jsonStream_ = nullptr;  // the standard output, until the JSON has been written to it
  doctor::Bounds bounds_;
  RunRecord record_;
  std::optional<doctor::Checkup> checkup_;  // Only hipPerfDoctor exits by its findings.
  std::optional<Unmeasured> caseInProgress_;
  double nextSave_ = 0;  // a reading of CPerfCounter::Now
  bool saving_ = false;
};

}  // namespace perf
