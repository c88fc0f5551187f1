#include "measure/timing_audit.h"

#include "perf/verify.h"

namespace perf {
namespace {

Span byteAt(const Region& region, const Content& content, size_t offset) {
  const Span rows = rowsOf(region, content);
  return {rows.data + offset, 1, 1, 1, Content::repeating(rows.expectedByte(offset))};
}

size_t lastOffsetOf(const Shape& shape) { return (shape.rows - 1) * shape.pitch + shape.width - 1; }

}  // namespace

TimingAudit::TimingAudit(const Region& destination, const Content& expected)
    : place_(destination.place()),
      firstByte_(byteAt(destination, expected, 0)),
      lastByte_(byteAt(destination, expected, lastOffsetOf(destination.shape()))) {
  if (!isHostMemory(place_.memory)) {
    const DeviceScope scope(place_.device);
    stream_.emplace(hipStreamNonBlocking);
    // The first read loads code and allocates, which would give late work the time to finish.
    holds(lastByte_);
  }
}

bool TimingAudit::holds(const Span& byte) const {
  if (!stream_) {
    return compareOnHost(byte).offset == noMismatch;
  }
  const DeviceScope scope(place_.device);
  return compareOnDevice(byte, *stream_).offset == noMismatch;
}

// The first byte is poisoned again before the second pass, so a later pass must write it anew.
void TimingAudit::beforePass() {
  if (passes_ != 1 || cameLate_ || !holds(firstByte_)) {
    return;
  }
  Region(place_, firstByte_.data, 1, 0, 0).poison(firstByte_.content);
  poisonedAgain_ = true;
}

void TimingAudit::afterPass() {
  if (++passes_ == 1) {
    cameLate_ = !holds(lastByte_);
  }
}

void TimingAudit::failIfOnlyTheFirstPassWorked() const {
  verifyThat(!poisonedAgain_ || holds(firstByte_),
             "only the first timed pass wrote the destination. The timed function is called many "
             "times, and must do the whole work in each call");
}

void TimingAudit::failIfTheWorkCameLate(bool timedByEvents) const {
  if (cameLate_) {
    fail(timedByEvents
             ? "the data arrived only after the time was taken. timeOn times the stream that it is "
               "given, so queue the work on that stream, or make that stream wait for it"
             : "the data arrived only after the time was taken. A function that the host's clock "
               "times must wait for its work, or use timeOn. To time only the enqueue on purpose, "
               "use timeCustom");
  }
}

}  // namespace perf
