#include "../../perftests/support/transfers/advice.h"

#include <gtest/gtest.h>

namespace {

transfers::Row row(size_t bytes, double pageable, double pinned) {
  return {bytes, {{"pageable", pageable, 0}, {"pinned", pinned, 100}}};
}

TEST(TransferAdvice, SetUpIsRepaidByWhatEachTransferSaves) {
  EXPECT_EQ(transfers::transfersToRepay(row(1, 40, 10), "pinned"), "4");
  EXPECT_EQ(transfers::transfersToRepay(row(1, 10, 40), "pinned"), "never");
  EXPECT_EQ(transfers::transfersToRepay(row(1, 10, 9.9), "pinned"), "never");
  EXPECT_EQ(transfers::transfersToRepay(row(1, 40, 10), "registered"), "-");
}

TEST(TransferAdvice, ACrossoverNeedsAClearGainThatLasts) {
  const std::vector<transfers::Row> rows = {row(1, 10, 9.5), row(2, 10, 5),   row(4, 10, 10),
                                            row(8, 20, 10),  row(16, 40, 10), row(1024, 500, 20)};
  EXPECT_EQ(transfers::crossovers(rows, transfers::reused), "pageable from 1B, pinned from 8B");
  EXPECT_EQ(transfers::crossovers(rows, transfers::usedOnce), "pageable from 1B, pinned from 1KiB");
}

TEST(TransferAdvice, ThereIsNoneWithoutAChoice) {
  EXPECT_TRUE(transfers::adviceFor("H2D", {{1, {{"pageable", 1, 0}}}}).empty());
}

}  // namespace
