#include "perf/advice.h"

#include <gtest/gtest.h>

#include "perf/errors.h"
#include "support.h"

namespace {

using Mark = perf::Advice::Mark;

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

}  // namespace
