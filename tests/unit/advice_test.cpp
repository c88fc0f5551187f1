#include "perf/advice.h"

#include <gtest/gtest.h>

#include <random>

#include "../../perftests/support/graphs/break_even.h"
#include "../../perftests/support/overlap/verdict.h"
#include "perf/errors.h"

namespace {

using Mark = perf::Advice::Mark;

perf::Result timeOf(double median, double halfInterval = 0, size_t samples = 6) {
  perf::Result result;
  result.seconds.count = samples;
  result.seconds.median = median;
  result.seconds.medianLow = median - halfInterval;
  result.seconds.medianHigh = median + halfInterval;
  return result;
}

TEST(Advice, ALeadMustBeLargeAndOutsideTheIntervals) {
  EXPECT_TRUE(perf::clearlyFaster(timeOf(100), timeOf(111)));
  EXPECT_FALSE(perf::clearlyFaster(timeOf(100), timeOf(109)));
  EXPECT_FALSE(perf::clearlyFaster(timeOf(100, 30), timeOf(150, 30)));
  EXPECT_FALSE(perf::clearlyFaster(timeOf(111), timeOf(100)));
  EXPECT_FALSE(perf::clearlyFaster(timeOf(100), timeOf(190, 0, 5)));
  EXPECT_TRUE(perf::clearlyFaster(timeOf(100), timeOf(210, 0, 5)));
}

TEST(Advice, TheBestWayMustBeatEveryOther) {
  std::vector<perf::Contender> ways = {{"slow", timeOf(300)}, {"fast", timeOf(100)}};
  EXPECT_EQ(perf::bestWay(ways).text, "fast");
  ways.push_back({"near", timeOf(105)});
  EXPECT_EQ(perf::bestWay(ways).text, "too close to call: fast, near");
  EXPECT_EQ(perf::bestWay(ways).mark, Mark::unclear);
}

TEST(Advice, ItsLinesAlignTheTableAndEndWithTheRule) {
  perf::Advice advice{"Which?", "The least.", {"way", "time"}, {{"a long name", "1"}}, {"That."}};
  EXPECT_EQ(advice.lines(),
            (std::vector<std::string>{"# Which?", "#   way          time", "#   a long name  1",
                                      "# That.", "# Rule: The least."}));
  advice.rows.push_back({"one cell"});
  EXPECT_THROW(advice.lines(), perf::Failure);
}

TEST(Advice, ATimeHasThreeDigitsAndNoExponent) {
  EXPECT_EQ(perf::formatSeconds(48.24e-6), "48.2 us");
  EXPECT_EQ(perf::formatSeconds(999.7e-6), "1 ms");
  EXPECT_EQ(perf::formatSeconds(1.254), "1.25 s");
}

TEST(Advice, AGraphPaysAtTheFirstReplayThatRecoversItsSetUp) {
  std::mt19937 random(13);
  for (int trial = 0; trial < 1000; ++trial) {
    const double replay = 1 + static_cast<double>(random() % 100);
    const double direct = 2 * replay + static_cast<double>(random() % 100);
    const double first = static_cast<double>(random() % 5000);
    const int replays = std::stoi(graphs::replaysToPay(first, timeOf(direct), timeOf(replay)).text);
    const auto hasPaid = [&](int count) { return first + count * replay <= (count + 1) * direct; };
    EXPECT_TRUE(hasPaid(replays));
    EXPECT_TRUE(replays == 0 || !hasPaid(replays - 1));
  }
  EXPECT_EQ(graphs::replaysToPay(1, timeOf(10), timeOf(20)).text, "never");
  EXPECT_EQ(graphs::replaysToPay(1, timeOf(10), timeOf(10)).text, "too close to call");
}

std::string besideLongWork(double idleMs, double busyMs) {
  perf::Result busy = timeOf(busyMs / 1e3);
  busy.metrics = {{"long_work_ms", 10, "ms", perf::Better::lower}};
  return overlap::verdict(timeOf(idleMs / 1e3), busy).text;
}

TEST(Advice, ACallWaitsIfItGrowsByMuchOfTheLongWork) {
  EXPECT_EQ(besideLongWork(1, 10.2), "waits");
  EXPECT_EQ(besideLongWork(1, 2), "runs");
  EXPECT_EQ(besideLongWork(1, 4.5), "unclear");
  EXPECT_EQ(besideLongWork(9, 10), "unclear");
  EXPECT_EQ(overlap::verdict(std::nullopt, timeOf(1)).text, "-");
}

}  // namespace
