// The calls of a Case that depart from the usual way of measuring. Read perf/case.h first.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "perf/buffer.h"
#include "perf/result.h"

namespace perf {

using Action = std::function<void()>;

enum class Timer { host, events };

// How many warm-up passes and samples a case takes. The stopping rule decides a count that is not
// given, and --warmups and --iterations override both counts.
struct Counts {
  std::optional<size_t> warmups;
  std::optional<size_t> iterations;
};

class CaseTuning : NotCopied {
 public:
  // The next three calls say what one operation is. Make them before the timing call.

  // Replaces the bytes that expectCopy and expectFill counted.
  void setTraffic(const Traffic& traffic) { result_.traffic = traffic; }
  // Says that the timed call loops over this many operations. The figures are then for one of them.
  void setOperationsPerCall(size_t operations) { operationsPerCall_ = operations; }
  // Says that the timed call moves only this share of the declared bytes. Its times are scaled up
  // to the whole.
  void setWorkShare(double share) { workShare_ = share; }

  // The next calls say how samples are taken. Make them before the timing call too.

  void setCounts(const Counts& counts) { counts_ = counts; }
  // Measures a first use: one pass and no warm-up, whatever the command line says.
  void setCold();
  // Sets the number of calls in one sample. By default timeOnHost makes one call, and timeOn
  // chooses the number from the case's bytes.
  void setBatch(size_t calls) { callsPerSample_ = calls; }
  // Replaces the warm-up, which is otherwise the measured pass itself.
  void setWarmUp(Action warmUp) { warmUp_ = std::move(warmUp); }
  // Keeps timeOn from using the gate, for calls that can block the host. expectCopy does this by
  // itself for the copies that it is given.
  void setMayBlock() { mayBlock_ = true; }
  // Poisons once more, after the first sample, so that its result cannot pass for that of the later
  // ones. Use it where the harness's own check of that does not apply (docs/method.md).
  void setPoisonTwice() { poisonsTwice_ = true; }

  // The next three are timing calls that take the place of timeOn or timeOnHost.

  // Like timeOnHost, but adds a wait for the null stream if such a copy may return early.
  void timeBlockingCopy(const Action& copy);
  // Samples a pass that times a part of itself, and returns the seconds that this part took.
  void timeCustom(const std::function<double()>& pass, Timer timer = Timer::host);
  // Like timeCustom, for a pass that also returns how long the host spent inside its calls.
  void timeCustomWithEnqueue(const std::function<Timing()>& pass);

  // The next calls add further figures and flags to the result.

  // Times something else by the host's clock, and adds its median as the metric <name>_ns.
  void timeAlso(const std::string& name, const Counts& counts, const Action& call);
  // Adds a metric whose unit and direction follow from its name (see metricByName).
  void addCounter(const std::string& name, double value);
  void addFlag(const std::string& flag);

 private:
  friend class Case;

  struct Expectation {
    Action poison;
    Action verify;
  };

  void addTraffic(size_t bytes, Path path, size_t workingSetBytes, double limitFactor);
  void poison() const;
  void measureOnHost(const Action& call);
  // `timesAllWork` is false for a pass that times a part of itself.
  void measure(size_t calls, const std::function<Timing()>& pass, bool timesAllWork);

  Result result_;
  std::vector<Expectation> expectations_;
  // The destination of the last expectCopy or expectFill, if it is linear memory, and its content.
  const Region* destination_ = nullptr;
  Content expected_;
  Counts counts_;
  Action warmUp_;
  std::optional<size_t> callsPerSample_;
  size_t operationsPerCall_ = 1;
  double workShare_ = 1;
  bool knowsEnqueue_ = false;
  bool cold_ = false;
  bool mayBlock_ = false;
  bool mayReturnEarly_ = false;
  bool poisonsTwice_ = false;
};

}  // namespace perf
