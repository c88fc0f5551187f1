// The interface that the original programs use.
#include <gtest/gtest.h>

#include <thread>

#include "printf/printf_common.h"
#include "test_common.h"
#include "timer.h"

namespace {

using Words = std::vector<std::string>;

// Gives the words that are left for the program.
Words parse(Words words, bool failOnUndefinedArg = false) {
  words.insert(words.begin(), "program");
  std::vector<char*> argv;
  for (std::string& word : words) {
    argv.push_back(word.data());
  }
  const int count = HipTest::parseStandardArguments(static_cast<int>(argv.size()), argv.data(),
                                                    failOnUndefinedArg);
  return {argv.begin(), argv.begin() + count};
}

class Classic : public testing::Test {
  void TearDown() override { parse({}); }
};

void expectDefaultGlobals() {
  EXPECT_EQ(N, 4U << 20);
  EXPECT_EQ(iterations, 1);
  EXPECT_EQ(blocksPerCU, 6U);
  EXPECT_EQ(threadsPerBlock, 256U);
  EXPECT_EQ(p_gpuDevice, 0);
  EXPECT_EQ(p_tests, -1);
  EXPECT_EQ(p_verbose, 0U);
  EXPECT_EQ(debug_test, 0);
  EXPECT_EQ(memsetval, 0x42);
  EXPECT_EQ(memsetD8val, static_cast<char>(0xDE));
  EXPECT_EQ(memsetD16val, static_cast<short>(0xDEAD));
  EXPECT_EQ(memsetD32val, static_cast<int>(0xDEADBEEF));
  EXPECT_EQ(textureFilterMode, 0U);
}

const size_t elementsBeforeMain = N;

TEST_F(Classic, TheGlobalsHaveTheirDefaultsEvenBeforeMain) {
  EXPECT_EQ(elementsBeforeMain, 4U << 20);
  EXPECT_EQ(parse({}), Words{"program"});
  expectDefaultGlobals();
}

TEST_F(Classic, OptionsSetTheGlobals) {
  parse({"-N", "2k", "-i", "3", "--blocksPerCU", "4", "--threadsPerBlock", "64", "-g", "1", "-t",
         "5", "-v", "0x6", "-d", "7", "--textureFilterMode", "1"});
  EXPECT_EQ(N, 2048U);
  EXPECT_EQ(iterations, 3);
  EXPECT_EQ(blocksPerCU, 4U);
  EXPECT_EQ(threadsPerBlock, 64U);
  EXPECT_EQ(p_gpuDevice, 1);
  EXPECT_EQ(p_tests, 5);
  EXPECT_EQ(p_verbose, 6U);
  EXPECT_EQ(debug_test, 7);
  EXPECT_EQ(textureFilterMode, 1U);
  parse({"--memsetval", "0xA6", "--memsetD8val", "8", "--memsetD16val", "0xFFFE", "--memsetD32val",
         "-3"});
  EXPECT_EQ(memsetval, static_cast<char>(0xA6));
  EXPECT_EQ(memsetD8val, 8);
  EXPECT_EQ(memsetD16val, -2);
  EXPECT_EQ(memsetD32val, -3);
}

TEST_F(Classic, UnknownArgumentsMoveToTheFront) {
  EXPECT_EQ(parse({"-i", "2", "--mine", "8", " ", "-t", "1", "file"}),
            (Words{"program", "--mine", "8", "file"}));
}

TEST_F(Classic, BadUsageExitsWith2) {
  EXPECT_EXIT(parse({"--mine"}, true), testing::ExitedWithCode(2), "Bad argument '--mine'");
  EXPECT_EXIT(parse({"-i", "many"}), testing::ExitedWithCode(2), "Bad iterations argument");
}

// The checks print to stdout, and a death test reads only stderr.
#define EXPECT_FAILS(check, output)         \
  EXPECT_EXIT(                              \
      {                                     \
        dup2(STDERR_FILENO, STDOUT_FILENO); \
        check;                              \
      },                                    \
      testing::ExitedWithCode(1), output)

TEST_F(Classic, AFailedCheckSaysWhereAndExitsWith1) {
  EXPECT_FAILS(HIPCHECK(hipSetDevice(-1)), "hipErrorInvalidDevice.*classic_test.cpp.*TEST FAILED");
  EXPECT_FAILS(HIPCHECK_API(hipSetDevice(0), hipErrorInvalidDevice), "hipSuccess.*hipSetDevice");
  EXPECT_FAILS(HIPASSERT(N == 0), "assertion N == 0 at ");
  EXPECT_EQ(hip_skip_retcode(), 77);
}

TEST_F(Classic, AParserLeavesItsOutputAloneWhenItRefuses) {
  size_t bytes = 0;
  EXPECT_EQ(HipTest::parseSize("8G", &bytes), 1);
  EXPECT_EQ(HipTest::parseSize("8x", &bytes), 0);
  EXPECT_EQ(bytes, size_t{8} << 30);

  int number = 0;
  EXPECT_EQ(HipTest::parseInt("-12", &number), 1);
  EXPECT_EQ(HipTest::parseInt("0x100000000", &number), 0);
  EXPECT_EQ(number, -12);
  EXPECT_EQ(HipTest::parseInt("0xFFFFFFFF", &number), 1);
  EXPECT_EQ(number, -1);

  unsigned count = 0;
  EXPECT_EQ(HipTest::parseUInt("4294967295", &count), 1);
  EXPECT_EQ(HipTest::parseUInt("-2", &count), 0);
  EXPECT_EQ(count, UINT32_MAX);
}

TEST_F(Classic, BlocksCoverTheElementsUpToTheDevicesShare) {
  hipDeviceProp_t properties{};
  HIPCHECK(hipGetDeviceProperties(&properties, 0));
  EXPECT_EQ(HipTest::setNumBlocks(6, 256, 256), 1U);
  EXPECT_EQ(HipTest::setNumBlocks(6, 256, 257), 2U);
  EXPECT_EQ(HipTest::setNumBlocks(6, 256, size_t{1} << 40), 6U * properties.multiProcessorCount);
}

void sleepTwoMilliseconds() { std::this_thread::sleep_for(std::chrono::milliseconds(2)); }

TEST_F(Classic, TimesAreMicrosecondsAndDifferencesMilliseconds) {
  const long long start = HipTest::get_time();
  sleepTwoMilliseconds();
  EXPECT_GE(HipTest::get_time() - start, 2000);
  EXPECT_EQ(HipTest::elapsed_time(1000, 3500), 2.5);
}

TEST_F(Classic, TheCounterAddsUpItsStartStopPairsUntilItIsReset) {
  CPerfCounter counter;
  counter.Stop();
  EXPECT_EQ(counter.GetElapsedTime(), 0);
  const auto start = std::chrono::steady_clock::now();
  counter.Start();
  sleepTwoMilliseconds();
  counter.Stop();
  const double first = counter.GetElapsedTime();
  EXPECT_GE(first, 0.002);
  sleepTwoMilliseconds();
  counter.Stop();
  EXPECT_EQ(counter.GetElapsedTime(), first);
  counter.Start();
  sleepTwoMilliseconds();
  counter.Stop();
  const std::chrono::duration<double> all = std::chrono::steady_clock::now() - start;
  EXPECT_GE(counter.GetElapsedTime(), first + 0.002);
  EXPECT_LE(counter.GetElapsedTime(), all.count() - 0.002);
  counter.Reset();
  EXPECT_EQ(counter.GetElapsedTime(), 0);
}

TEST_F(Classic, TheCounterReadsTheClockThatAllProcessesShare) {
  const auto steadySeconds = [] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch());
  };
  const double before = steadySeconds().count();
  const double now = CPerfCounter::Now();
  EXPECT_GE(now, before);
  EXPECT_LE(now, steadySeconds().count());
}

__global__ void greet(int number) { printf("thread %u has %d\n", threadIdx.x, number); }

TEST_F(Classic, AKernelsPrintfIsCaptured) {
  CaptureStream capture(stdout);
  capture.Begin();
  hipLaunchKernelGGL(greet, 1, 2, 0, nullptr, 7);
  HIPCHECK(hipDeviceSynchronize());
  capture.End();
  EXPECT_EQ(capture.getData(), "thread 0 has 7\nthread 1 has 7\n");
  capture.Truncate(1000);
  EXPECT_EQ(capture.getData().size(), 30U);
  capture.Truncate(6);
  EXPECT_EQ(capture.getData(), "thread");
}

TEST_F(Classic, OnlyWhatIsWrittenBetweenBeginAndEndIsCaptured) {
  CaptureStream outer(stdout);
  CaptureStream inner(stdout);
  outer.Begin();
  printf("before ");
  inner.Begin();
  printf("one ");
  inner.End();
  printf("between ");
  inner.Begin();
  std::cout << "two";
  inner.End();
  outer.End();
  EXPECT_EQ(inner.getData(), "one two");
  EXPECT_EQ(outer.getData(), "before between ");
}

TEST_F(Classic, TruncatingDuringACaptureLeavesNoGap) {
  CaptureStream capture(stdout);
  capture.Begin();
  printf("flushed");
  std::fflush(stdout);
  printf(" and buffered");
  capture.Truncate(5);
  printf("!");
  capture.End();
  EXPECT_EQ(capture.getData(), "flush!");
}

}  // namespace
