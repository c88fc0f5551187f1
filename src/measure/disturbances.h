// Finds out whether another process uses the GPU, or its clocks are held down (docs/method.md).
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "machine/sensors.h"
#include "output/run_record.h"
#include "perf/detail/not_copied.h"

namespace perf {

// It checks only between cases, so it is never inside a timed span. A process that only holds
// memory flags nothing, and one that comes and goes within a single case is missed. AMD GPUs can
// run two processes' kernels side by side, so there the empty kernels may not have to wait.
class DisturbanceWatch : NotCopied {
 public:
  // Reads the GPU's state into the context. Only the doctor, which needs addReadings, counts
  // errors, because that is slow. It loads the GPU fully, so it flags nothing for the power cap.
  DisturbanceWatch(Context& context, bool countErrors);
  ~DisturbanceWatch();

  // Returns the watch of the suite that is running.
  static DisturbanceWatch& current();

  // Returns the flags, "shared" and "throttled", for the cases since the last call. It warns about
  // each kind once.
  std::vector<std::string> flagsSinceLastCheck();
  bool hasSeenAny() const { return !warned_.empty(); }
  // Returns whether another process had the GPU at the last check, even an idle one.
  bool seesOthers() const {
    return otherProcesses_ > 0 || wasBusyWithoutUs_ || seenLastTime_.count("shared") > 0;
  }

  // Reads the GPU's state, and remembers for addReadings what holds its clocks down. A long case
  // calls this now and then, so that a slowdown that ends before the case does is found too.
  GpuState sample();

  // Adds what the sensors say now, and what they have said since the start.
  void addReadings(CheckupReadings& readings);

 private:
  bool isShared();
  std::string readThrottling();

  std::unique_ptr<Sensors> sensors_;
  bool isCheckup_;
  GpuCounts countsAtStart_;
  std::string throttledBy_;
  int otherProcesses_ = 0;
  bool wasBusyWithoutUs_ = false;
  std::set<std::string> seenLastTime_;
  std::set<std::string> warned_;
};

// Launches a kernel that does nothing, on the null stream.
void launchProbe();

}  // namespace perf
