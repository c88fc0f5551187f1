// One case of a benchmark. Its body says what the work must leave behind, and then times it once:
//
//   c.expectCopy(dst, src);
//   c.timeOn(stream, [&] { HIPCHECK(hipMemcpyAsync(dst.data(), src.data(), bytes, kind, stream));
//   });
//
// The timing call warms up, poisons the destination, takes samples and verifies (docs/method.md).
// Most cases need only the calls below. perf/case_tuning.h has those for unusual ones.
#pragma once

#include "perf/buffer.h"
#include "perf/case_tuning.h"

namespace perf {

class Case : public CaseTuning {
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

 private:
  void expectContent(const Data& dst, const Content& content);
};

}  // namespace perf
