// A case whose author has made a mistake in its timing gives no figure, and says what to change.

#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "perf/perf.h"
#include "run/failures.h"
#include "support.h"

namespace perf {
namespace {

// The parameter is the destination's memory, as the host and a kernel look at it in different ways.
class Mistimed : public testing::TestWithParam<Memory> {
 protected:
  Mistimed() { c.setCounts({0, 3}); }

  void copyOn(hipStream_t on) const {
    HIPCHECK(hipMemcpyAsync(dst.data(), src.data(), dst.bytes(), hipMemcpyDefault, on));
  }

  const FailuresThrow failuresThrow;
  const Buffer src{Memory::device, 4097};
  const Buffer dst{GetParam(), 4097};
  const Stream stream;
  const Stream other;
  Case c;
};

TEST_P(Mistimed, WorkOnAnotherStream) {
  c.expectCopy(dst, src);
  EXPECT_PRED2(contains, messageOf<Failure>([&] { c.timeOn(stream, [&] { copyOn(other); }); }),
               "queue the work on that stream");
}

TEST_P(Mistimed, NoWaitUnderTheHostsClock) {
  c.expectCopy(dst, src);
  EXPECT_PRED2(contains, messageOf<Failure>([&] { c.timeOnHost([&] { copyOn(stream); }); }),
               "must wait for its work");
}

TEST_P(Mistimed, WorkInTheFirstPassAlone) {
  c.expectCopy(dst, src);
  bool copied = false;
  const auto copyOnce = [&] {
    if (!std::exchange(copied, true)) {
      copyOn(stream);
    }
  };
  EXPECT_PRED2(contains, messageOf<Failure>([&] { c.timeOn(stream, copyOnce); }),
               "only the first timed pass");
}

TEST_P(Mistimed, AnExpectationAfterTheTiming) {
  c.timeOn(stream, [&] { copyOn(stream); });
  EXPECT_PRED2(contains, messageOf<Failure>([&] { c.expectCopy(dst, src); }), "time it last");
}

TEST_P(Mistimed, NoOperations) {
  c.setOperationsPerCall(0);
  EXPECT_PRED2(contains, messageOf<Failure>([&] { c.timeOn(stream, [&] { copyOn(stream); }); }),
               "a value above 0");
}

TEST_P(Mistimed, ButTheEnqueueAloneMayBeTimedByACustomPass) {
  c.expectCopy(dst, src);
  c.timeCustom([&] { return secondsOf([&] { copyOn(stream); }); });
  EXPECT_TRUE(c.result().verified);
}

TEST_P(Mistimed, OrByACaseThatClaimsNoBandwidth) {
  c.expectCopy(dst, src);
  c.setTraffic({});
  c.timeOnHost([&] { copyOn(stream); });
  EXPECT_TRUE(c.result().verified);
}

INSTANTIATE_TEST_SUITE_P(Destinations, Mistimed, testing::Values(Memory::device, Memory::pinned));

// A stream of the host platform holds 65,536 operations, and then runs its oldest, the gate.
class FullQueue : public testing::Test {
 protected:
  const Result& timeCallsOf(size_t operations, size_t batch) {
    c.setCounts({1, 1});
    c.setBatch(batch);
    c.timeOn(stream, [&] {
      for (size_t made = 0; made < operations; ++made) {
        HIPCHECK(hipMemsetAsync(byte.data(), 0, 1, stream));
      }
    });
    return c.result();
  }
  bool isUngated() const {
    return std::count(c.result().flags.begin(), c.result().flags.end(), "ungated") == 1;
  }

  const Buffer byte{Memory::device, 1};
  const Stream stream;
  Case c;
};

TEST_F(FullQueue, TheBatchShrinksToHalfOfWhatFits) {
  EXPECT_EQ(timeCallsOf(10'000, 8).batch, 3U);
  EXPECT_FALSE(isUngated());
}

TEST_F(FullQueue, ACallThatNeverFitsIsTimedWithoutTheGate) {
  EXPECT_EQ(timeCallsOf(70'000, 1).batch, 1U);
  EXPECT_TRUE(isUngated());
}

}  // namespace
}  // namespace perf
