// What several test files need.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "perf/result.h"

class InAFolder : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = std::filesystem::temp_directory_path() / "hipperf-test-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder = pattern;
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::filesystem::path folder;
};

// The message of the error that `action` throws, or an empty text if it throws none.
template <typename Error, typename Action>
std::string messageOf(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

// For EXPECT_PRED2, which prints both texts when it fails.
inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

// A result whose median has an interval of `halfInterval` on each side.
inline perf::Result timeOf(double median, double halfInterval = 0, size_t samples = 6) {
  perf::Result result;
  result.seconds.count = samples;
  result.seconds.median = median;
  result.seconds.medianLow = median - halfInterval;
  result.seconds.medianHigh = median + halfInterval;
  return result;
}
