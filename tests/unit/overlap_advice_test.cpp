// Tests the advice of hipPerfOverlap, whose source is included with its main() renamed.
#include <gtest/gtest.h>

#include "support.h"

#define main hipPerfOverlapMain
#include "../../perftests/stream/hipPerfOverlap.cpp"
#undef main

namespace {

std::string besideLongWork(double idleMs, double busyMs) {
  perf::Result busy = timeOf(busyMs / 1e3);
  busy.metrics = {{"long_work_ms", 10, "ms", perf::Better::lower}};
  return verdict(timeOf(idleMs / 1e3), busy).text;
}

TEST(OverlapAdvice, ACallWaitsIfItGrowsByMuchOfTheLongWork) {
  EXPECT_EQ(besideLongWork(1, 10.2), "waits");
  EXPECT_EQ(besideLongWork(1, 2), "runs");
  EXPECT_EQ(besideLongWork(1, 4.5), "unclear");
  EXPECT_EQ(besideLongWork(9, 10), "unclear");
  EXPECT_EQ(verdict(std::nullopt, timeOf(1)).text, "-");
}

}  // namespace
