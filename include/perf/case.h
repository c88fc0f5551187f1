// One case of a benchmark. Its body says what the work must leave behind, and then times it once:
//
//   c.expectCopy(dst, src);
//   c.timeOn(stream, [&] { HIPCHECK(hipMemcpyAsync(to, from, bytes, kind, stream)); });
//
// The timing call warms up, poisons the destination, takes samples and verifies (docs/method.md).
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "perf/buffer.h"
#include "perf/case_tuning.h"
#include "perf/result.h"

namespace perf {

using Action = std::function<void()>;

class Case : NotCopied {
 public:
  // Fills `src` with a pattern that `dst` must hold at the end, and counts the bytes. Both must
  // live until the timing call has returned.
  void expectCopy(const Data& dst, const Data& src);
  // Says that `dst` must hold this content at the end, and counts the bytes.
  void expectFill(const Data& dst, const Content& content);
  // For any other work. `poison` spoils the result after the warm-up, and `verify` checks it after
  // the last sample. The device is idle for both.
  void expect(Action poison, Action verify);

  // Times the work that `enqueue` adds to the stream, between two events.
  void timeOn(hipStream_t stream, const Action& enqueue);
  // Times `call` by the host's clock. The call must wait for its own work.
  void timeOnHost(const Action& call);

  // Adds a further figure, as in c.addMetric("upload_us", 12.5, "us", perf::Better::lower).
  void addMetric(const std::string& name, double value, const std::string& unit = "",
                 Better better = Better::none);

  // The result is complete once the timing call has returned.
  const Result& result() const { return result_; }

  // Most cases need only the calls above.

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
  // ones. Use it where the harness's own check of that does not apply, as with expect.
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
  // Adds a word to the case's flags, which end its printed line.
  void addFlag(const std::string& flag) { result_.flags.push_back(flag); }

 private:
  struct Expectation {
    Action poison;
    Action verify;
  };

  void expectContent(const Data& dst, const Content& content);
  void addTraffic(size_t bytes, Path path, size_t workingSetBytes, double limitFactor);
  void poison() const;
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
