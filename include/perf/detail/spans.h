// Lets the harness see each span that a CPerfCounter times, without adding to its time.
#pragma once

#include <cstdint>

namespace perf {

class SpanObserver {
 public:
  virtual ~SpanObserver() = default;
  // This is called before the clock is read, and the next one after it has been read again.
  virtual void spanOpens() = 0;
  virtual void spanClosed(int64_t startNanoseconds, int64_t stopNanoseconds) = 0;
};

// Sets the observer of the calling thread's spans. Null removes it.
void observeSpans(SpanObserver* observer);

}  // namespace perf
