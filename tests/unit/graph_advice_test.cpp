// Tests the advice of hipPerfGraph, whose source is included with its main() renamed.
#include <gtest/gtest.h>

#include <random>

#include "support.h"

#define main hipPerfGraphMain
#include "../../perftests/dispatch/hipPerfGraph.cpp"
#undef main

namespace {

TEST(GraphAdvice, AGraphPaysAtTheFirstReplayThatRecoversItsSetUp) {
  std::mt19937 random(13);
  for (int trial = 0; trial < 1000; ++trial) {
    const double replay = 1 + static_cast<double>(random() % 100);
    const double direct = 2 * replay + static_cast<double>(random() % 100);
    const double first = static_cast<double>(random() % 5000);
    const int replays = std::stoi(replaysToPay(first, timeOf(direct), timeOf(replay)).text);
    const auto hasPaid = [&](int count) { return first + count * replay <= (count + 1) * direct; };
    EXPECT_TRUE(hasPaid(replays));
    EXPECT_TRUE(replays == 0 || !hasPaid(replays - 1));
  }
  EXPECT_EQ(replaysToPay(1, timeOf(10), timeOf(20)).text, "never");
  EXPECT_EQ(replaysToPay(1, timeOf(10), timeOf(10)).text, "too close to call");
}

}  // namespace
