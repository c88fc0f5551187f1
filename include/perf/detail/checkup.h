// Runs the cases of hipPerfDoctor, reads the machine's set-up, and judges both.
#pragma once

#include <functional>

#include "perf/detail/not_copied.h"
#include "perf/options.h"
#include "perf/suite.h"

namespace perf {

// What the doctor's cases tell the harness as they run.
class CheckupHooks {
 public:
  virtual ~CheckupHooks() = default;

  // Notes the speed and width of the GPU's link. A case calls it while it loads the link.
  virtual void readLink() = 0;

  // With --all-gpus, this waits until every GPU is ready to burn.
  virtual void startBurn(const char* method) = 0;
  // Each stretch of the burn calls the first of these under load, and the second at its end.
  virtual void readSensors() = 0;
  virtual void noteBurnRate(double teraflops) = 0;
  // With --all-gpus, this waits until all have burnt, and the GPUs before this one are checked.
  virtual void endBurn() = 0;
};

// Makes the cases in its scope take exactly this many samples and no warm-up.
class FixedSamples : NotCopied {
 public:
  explicit FixedSamples(size_t count) {
    Options own = before_;
    own.warmups = 0;
    own.iterations = count;
    setOptions(own);
  }
  ~FixedSamples() { setOptions(before_); }

 private:
  const Options before_ = options();
};

// Gives the command line the doctor's options and its help. Call it before parseStandardArguments.
void useDoctorsOptions();

// Like runSuite, but it prints one screen of checks in place of the cases' lines. It returns 1 if
// something is bad, and 77 if the GPU cannot be judged.
int runCheckup(const std::function<void(Suite&, CheckupHooks&)>& declare);

}  // namespace perf
