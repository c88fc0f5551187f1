// All that a result file says about one run of one program (docs/result-file.md).
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "machine/build.h"
#include "machine/machine.h"
#include "machine/sensors.h"
#include "perf/advice.h"
#include "perf/detail/hardware.h"
#include "perf/result.h"

namespace perf {

constexpr int formatVersion = 1;

struct BurnPoint {
  double seconds;
  double teraflops;
  GpuState state;
};

// What only hipPerfDoctor reads, during its run and at the end of it.
struct CheckupReadings {
  PciLink linkUnderLoad;
  std::string throttledBy;
  bool throttlingKnown = false;
  std::optional<double> defaultPowerCapWatts;
  GpuCounts countsAtStart;
  GpuCounts counts;
  GpuCondition condition;
  std::optional<int> otherProcesses;
  // These three say what was asked of it.
  bool isDeep = false;
  std::optional<int> expectedGpus;
  std::optional<double> burnSeconds;
  std::string burnMethod;
  std::vector<BurnPoint> burn;
};

struct Context {
  std::string platform;
  std::string program;
  std::vector<std::string> commandLine;
  std::string date;
  std::string host;
  int rank = 0;
  bool quick = false;
  bool smoke = false;
  Hardware device;
  int deviceCount = 0;
  bool numaBound = false;
  int driverVersion = 0;
  int runtimeVersion = 0;
  int headerVersion = 0;
  GpuIdentity identity;
  Machine machine;
  std::string runtimeLibrary;
  std::map<std::string, std::string> libraries;
  std::vector<std::string> builtFor;
  std::map<std::string, std::string> environment;
  Build build = thisBuild();
  GpuState gpuState;
  std::optional<int> gpuProcesses;
  std::optional<CheckupReadings> checkupReadings;
};

// A case that has no figure, because it was skipped, failed or has not ended yet.
struct Unmeasured {
  std::string name;
  std::optional<int> index;
  std::string reason;
  std::vector<Axis> axes = {};
};

struct RunRecord {
  Context context;
  std::vector<Result> results;
  std::vector<Unmeasured> skipped;
  std::vector<Unmeasured> failures;
  std::vector<Unmeasured> pending;  // the selected cases that have not ended, in order
  std::vector<Advice> advice;
};

// Returns the text of the result file. An empty `incompleteReason` says that the run is complete.
std::string toJson(const RunRecord& record, const std::string& incompleteReason);

// Returns the text that `--list --json` writes: the selected cases of a program, with their axes.
std::string catalogueJson(const Context& context, const std::vector<Name>& cases,
                          const std::vector<int>& selected);

}  // namespace perf
