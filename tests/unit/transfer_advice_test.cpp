// Tests the advice of hipPerfTransferStrategy, whose source is included with its main() renamed.
#include <gtest/gtest.h>

#define main hipPerfTransferStrategyMain
#include "../../perftests/memcpy/hipPerfTransferStrategy.cpp"
#undef main

namespace {

SizeCosts row(size_t bytes, double pageable, double pinned) {
  return {bytes, {{"pageable", pageable, 0}, {"pinned", pinned, 100}}};
}

TEST(TransferAdvice, SetUpIsRepaidByWhatEachTransferSaves) {
  EXPECT_EQ(transfersToRepay(row(1, 40, 10), "pinned"), "4");
  EXPECT_EQ(transfersToRepay(row(1, 10, 40), "pinned"), "never");
  EXPECT_EQ(transfersToRepay(row(1, 10, 9.9), "pinned"), "never");
  EXPECT_EQ(transfersToRepay(row(1, 40, 10), "registered"), "-");
}

TEST(TransferAdvice, ACrossoverNeedsAClearGainThatLasts) {
  const std::vector<SizeCosts> rows = {row(1, 10, 9.5), row(2, 10, 5),   row(4, 10, 10),
                                       row(8, 20, 10),  row(16, 40, 10), row(1024, 500, 20)};
  EXPECT_EQ(crossovers(rows, reused), "pageable from 1B, pinned from 8B");
  EXPECT_EQ(crossovers(rows, usedOnce), "pageable from 1B, pinned from 1KiB");
}

TEST(TransferAdvice, ANarrowLeadDoesNotPayForADearerSetUp) {
  const auto sizeWith = [](size_t bytes, double pinnedSetUp) {
    return SizeCosts{bytes,
                     {{"pageable", 20, 0}, {"pinned", 10, pinnedSetUp}, {"registered", 9.9, 150}}};
  };
  EXPECT_EQ(crossovers({sizeWith(4096, 10), sizeWith(65536, 200), sizeWith(1 << 22, 900)}, reused),
            "pinned from 4KiB, registered from 4MiB");
}

TEST(TransferAdvice, ThereIsNoneWithoutAChoice) {
  EXPECT_TRUE(adviceFor("H2D", {{1, {{"pageable", 1, 0}}}}).empty());
}

}  // namespace
