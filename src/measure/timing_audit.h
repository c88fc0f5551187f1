// Catches two mistakes that give a wrong time although the data ends up right: a pass that ends
// before its work does, and work that only the first pass does. It adds no pass of its own.
//
// Straight after the first sample, the destination's last byte must have arrived. Before the second
// sample its first byte is poisoned again, and a later sample must write it anew. On a GPU, the
// first check can miss work that ends before the harness has looked. Neither applies to cold cases,
// to arrays, to timeCustom or under --smoke.
#pragma once

#include <optional>

#include "perf/buffer.h"
#include "resources/span.h"

namespace perf {

// It watches the first and the last byte of one destination. Make it just after the poisoning.
class TimingAudit {
 public:
  TimingAudit(const Region& destination, const Content& expected);

  void beforePass();
  void afterPass();

  // Call these two after the last pass, on an idle device. The second must follow the case's own
  // verification, because work that never ran at all would otherwise be reported as late.
  void failIfOnlyTheFirstPassWorked() const;
  void failIfTheWorkCameLate(bool timedByEvents) const;

 private:
  bool holds(const Span& byte) const;

  Place place_;
  Span firstByte_;
  Span lastByte_;
  // Device memory is read through this stream, which waits for no other.
  std::optional<Stream> stream_;
  size_t passes_ = 0;
  bool cameLate_ = false;
  bool poisonedAgain_ = false;
};

}  // namespace perf
