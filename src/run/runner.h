// The suite that measures the selected cases and prints their lines.
#pragma once

#include "measure/disturbances.h"
#include "output/result_line.h"
#include "output/run_log.h"
#include "perf/suite.h"

namespace perf {

class Runner : public Suite {
 public:
  Runner(RunLog& log, DisturbanceWatch& watch, const std::vector<Name>& cases,
         std::vector<int> selected, bool originalLines);

  std::optional<Result> run(const Name& name, const std::function<void(Case&)>& body) override;
  bool measuring() const override { return true; }
  void print(const std::string& line) override;
  void setHeading(const std::string& heading) override { heading_ = heading; }
  void fail(const std::string& name, const std::string& reason) override;

  // Prints one of the harness's own lines. Unlike print(), it prints under --smoke too.
  void printCommon(const std::string& line);

  // Fails the run if releasing a resource went wrong outside any case.
  void checkCleanUp();

  // Flags the cold cases that no warm case has followed. Call it after the last case.
  void flagLastColdCases();

 private:
  bool wasDisturbed() override;
  void record(const Advice& advice) override { log_.addAdvice(advice); }
  void flagDisturbances(Result& result);
  void reportFailure(const Unmeasured& failure);

  RunLog& log_;
  DisturbanceWatch& watch_;
  std::vector<int> selected_;
  bool originalLines_;
  ColumnWidths widths_;
  std::optional<std::string> heading_;
  int nextIndex_ = 0;
  size_t casesStarted_ = 0;
  size_t uncheckedColdResults_ = 0;
  bool hasFailed_ = false;
};

}  // namespace perf
