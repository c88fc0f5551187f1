// How a suite ends, in a process of its own.

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>

#include "perf/perf.h"

namespace {

[[noreturn]] void timeAndThen(const perf::Action& ending) {
  char program[] = "program";
  char* argv[] = {program};
  HipTest::parseStandardArguments(1, argv, true);
  std::_Exit(perf::runSuite([&](perf::Suite& suite) {
    suite.run({"case"}, [&](perf::Case& c) {
      c.setCold();
      c.timeCustom([] { return 1.0; });
      ending();
    });
  }));
}

TEST(SuiteDeathTest, AFailureNeedsNoReasonToCount) {
  EXPECT_EXIT(timeAndThen([] {}), testing::ExitedWithCode(perf::exitPassed), "");
  EXPECT_EXIT(timeAndThen([] { perf::fail(""); }), testing::ExitedWithCode(perf::exitFailed),
              "error: program.0. case");
}

TEST(SuiteDeathTest, ASkipOutsideAnyCaseIsNoFailure) {
  const auto run = [] {
    char program[] = "program";
    char* argv[] = {program};
    HipTest::parseStandardArguments(1, argv, true);
    std::_Exit(perf::runSuite([](perf::Suite&) { perf::skipUnless(false, "needs more"); }));
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(perf::exitSkipped), "program skipped: needs more");
}

TEST(SuiteDeathTest, ASuiteWithoutTheCommandLineIsRefused) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a fresh process, in which nothing was parsed
  const auto run = [] {
    dup2(STDERR_FILENO, STDOUT_FILENO);
    std::_Exit(perf::runSuite([](perf::Suite&) {}));
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(perf::exitFailed), "parseStandardArguments");
}

}  // namespace
