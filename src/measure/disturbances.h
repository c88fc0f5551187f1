// Finds out whether another process uses the GPU, or its clocks are held down (docs/method.md).
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "machine/sensors.h"
#include "output/run_record.h"

namespace perf {

// It checks only between cases, so it is never inside a timed span. A process that only holds
// memory flags nothing, and one that comes and goes within a single case is missed. AMD GPUs can
// run two processes' kernels side by side, so there the empty kernels may not have to wait.
class DisturbanceWatch {
 public:
  // Reads the GPU's state into the context. Counting errors is slow, and only addReadings needs it.
  DisturbanceWatch(Context& context, bool countErrors);

  // Returns the flags, "shared" and "throttled", for the cases since the last call. It warns about
  // each kind once.
  std::vector<std::string> flagsSinceLastCheck();
  bool hasSeenAny() const { return !warned_.empty(); }

  // Adds what the sensors say now, and what they have said since the start.
  void addReadings(CheckupReadings& readings);

 private:
  bool isShared();
  std::string throttling();

  std::unique_ptr<Sensors> sensors_;
  std::optional<ErrorCounts> errorsAtStart_;
  std::string throttledBy_;
  int otherProcesses_ = 0;
  bool wasBusyWithoutUs_ = false;
  std::set<std::string> seenLastTime_;
  std::set<std::string> warned_;
};

// Launches a kernel that does nothing, on the null stream.
void launchProbe();

}  // namespace perf
