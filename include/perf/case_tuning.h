// The calls of a Case that depart from the usual way of measuring. Read perf/case.h first.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "perf/handles.h"
#include "perf/result.h"

namespace perf {

using Action = std::function<void()>;

enum class Timer { host, events };

// A count that is not given follows the stopping rule. The command line overrides both.
struct Counts {
  std::optional<size_t> warmups;
  std::optional<size_t> iterations;
};

class CaseTuning : NotCopied {
 public:
  // What one operation is. Call these before the timing call.

  // Replaces the bytes that expectCopy and expectFill counted.
  void setTraffic(const Traffic& traffic) { result_.traffic = traffic; }
  // For a call that has a loop of its own. The figures are then for one turn of that loop.
  void setOperationsPerCall(size_t operations) { operationsPerCall_ = operations; }
  // For a call that moves only this share of the declared bytes. Times are scaled up to the whole.
  void setWorkShare(double share) { workShare_ = share; }

  // How samples are taken. Call these before the timing call too.

  void setCounts(const Counts& counts) { counts_ = counts; }
  // Measures a first use: one pass and no warm-up, whatever the command line says.
  void setCold();
  // Sets the calls in one sample. Otherwise timeOnHost makes one, and timeOn chooses by the size.
  void setBatch(size_t calls) { callsPerSample_ = calls; }
  // Replaces the warm-up, which is otherwise the measured pass itself.
  void setWarmUp(Action warmUp) { warmUp_ = std::move(warmUp); }
  // Keeps timeOn from using the gate, for calls that can block the host. expectCopy does this by
  // itself for the copies that it is given.
  void setMayBlock() { mayBlock_ = true; }

  // Timing calls that take the place of timeOn or timeOnHost.

  // Like timeOnHost, but adds a wait for the null stream if such a copy may return early.
  void timeBlockingCopy(const Action& copy);
  // For a pass that times a part of itself, and returns those seconds.
  void timeCustom(const std::function<double()>& pass, Timer timer = Timer::host);
  // The same for a pass that also knows how long its calls held the host.
  void timeCustomWithEnqueue(const std::function<Timing()>& pass);

  // Further figures.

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
  void measureOnHost(const Action& call);
  void measure(size_t calls, const std::function<Timing()>& pass);

  Result result_;
  std::vector<Expectation> expectations_;
  Counts counts_;
  Action warmUp_;
  std::optional<size_t> callsPerSample_;
  size_t operationsPerCall_ = 1;
  double workShare_ = 1;
  bool knowsEnqueue_ = false;
  bool cold_ = false;
  bool mayBlock_ = false;
  bool mayReturnEarly_ = false;
};

}  // namespace perf
