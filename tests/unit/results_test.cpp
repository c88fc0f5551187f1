// What is said about a result: its limit, its flags, its line and the file that it goes to.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <regex>
#include <sstream>

#include "machine/machine.h"
#include "machine/pci_link.h"
#include "measure/bandwidth_limit.h"
#include "output/console.h"
#include "output/result_file.h"
#include "output/result_line.h"
#include "perf/capabilities.h"
#include "perf/errors.h"
#include "perf/units.h"
#include "support.h"

namespace perf {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Hardware h200() {
  Hardware hardware;
  hardware.memoryBytesPerSecond = 3201e6 * 6016 / 8 * platform::memoryTransfersPerClock("sm_90");
  hardware.link = {32, 16, 16};
  hardware.cacheBytes = 50_MiB;
  hardware.hostCacheBytes = 100_MiB;
  return hardware;
}

Result measured(const Traffic& traffic, double gigabytesPerSecond,
                const Hardware& hardware = h200()) {
  Result result;
  result.traffic = traffic;
  result.seconds.median = static_cast<double>(traffic.bytes) / gigabytesPerSecond / 1e9;
  compareWithLimit(result, hardware);
  return result;
}

double limitGigabytesPerSecond(const Traffic& traffic) {
  return measured(traffic, 1).limit.value_or(Limit{}).bytesPerSecond / 1e9;
}

TEST(Limits, FollowThePathAndTheWayOfCounting) {
  EXPECT_NEAR(limitGigabytesPerSecond({1_GiB, Path::deviceMemory, 1_GiB}), 4814, 0.5);
  EXPECT_NEAR(limitGigabytesPerSecond({1_GiB, Path::deviceMemory, 2_GiB, false, 0.5}), 2407, 0.5);
  EXPECT_NEAR(limitGigabytesPerSecond({1_GiB, Path::link, 2_GiB}), 63.0, 0.05);
  EXPECT_NEAR(limitGigabytesPerSecond({1_GiB, Path::link, 2_GiB, false, 2}), 126.0, 0.05);
}

TEST(Limits, AreNeverGuessed) {
  EXPECT_FALSE(measured({1_GiB, Path::hostMemory, 2_GiB}, 1).limit);
  EXPECT_FALSE(measured({1_GiB, Path::other, 2_GiB}, 1).limit);
  EXPECT_FALSE(measured({0, Path::link}, 1).limit);
  for (const Path path : {Path::link, Path::deviceMemory}) {
    const Result onUnknownHardware = measured({1, path, 1}, 1e6, {});
    EXPECT_FALSE(onUnknownHardware.limit);
    EXPECT_EQ(onUnknownHardware.flags, Words{});
  }
}

TEST(Limits, TheCacheFlagsFollowTheWorkingSet) {
  const auto flags = [](Path path, size_t bytes) { return measured({1, path, bytes}, 1).flags; };
  EXPECT_EQ(flags(Path::deviceMemory, 50_MiB), Words{"cached"});
  EXPECT_EQ(flags(Path::deviceMemory, 50_MiB + 1), Words{"partly-cached"});
  EXPECT_EQ(flags(Path::deviceMemory, 200_MiB), Words{"partly-cached"});
  EXPECT_EQ(flags(Path::deviceMemory, 200_MiB + 1), Words{});
  EXPECT_EQ(flags(Path::hostMemory, 100_MiB), Words{"cached"});
  EXPECT_EQ(flags(Path::link, 1), Words{});
}

TEST(Limits, AFigureOverTheLimitIsFlaggedUnlessTheCacheExplainsIt) {
  EXPECT_EQ(measured({1_GiB, Path::link, 2_GiB}, 63).flags, Words{});
  EXPECT_EQ(measured({1_GiB, Path::link, 2_GiB}, 63.1).flags, Words{"over-limit"});
  EXPECT_FALSE(measured({1_GiB, Path::link, 2_GiB}, 63.1).limit.has_value());
  EXPECT_EQ(measured({1_MiB, Path::deviceMemory, 1_MiB}, 9000).flags, Words{"cached"});
}

TEST(Limits, TheCacheBeyondL2IsKnownByChip) {
  EXPECT_EQ(platform::cacheBytesBeyondL2("gfx942:sramecc+:xnack-"), 256_MiB);
  EXPECT_EQ(platform::cacheBytesBeyondL2("gfx90a"), 0);
}

TEST(Limits, EachPcieGenerationHasItsLineCoding) {
  const std::pair<double, double> sixteenLanes[] = {{2.5, 4},    {5, 8},      {8, 15.75},
                                                    {16, 31.51}, {32, 63.02}, {64, 128}};
  for (const auto& [gigatransfers, gigabytes] : sixteenLanes) {
    EXPECT_NEAR((PciLink{gigatransfers, 16}.bytesPerSecond()) / 1e9, gigabytes, 0.01);
  }
}

Words fieldsOf(const Result& result) {
  std::istringstream line(resultLine("prog", result, {}));
  return {std::istream_iterator<std::string>(line), {}};
}

Result pinnedCopy() {
  Result result = measured({4_MiB, Path::link, 8_MiB}, 1);
  result.name = "copy/4MiB";
  result.index = 12;
  result.seconds = {40, 82.31e-6, 82.15e-6, 82.47e-6};
  return result;
}

TEST(ResultLine, HasFixedFieldsAndThenTheExtras) {
  Result result = pinnedCopy();
  result.enqueueSeconds = 2.5e-6;
  result.metrics = {{"wait_ns", 1500, "ns", Better::lower}};
  result.flags = {"cold", "noisy"};
  EXPECT_EQ(fieldsOf(result),
            (Words{"prog[12]", "copy/4MiB", "82.310", "us", "50.96", "GB/s", "+-0.2%", "n=40",
                   "81%", "of", "PCIe", "enqueue_us=2.500", "wait_ns=1500", "cold", "noisy"}));
}

TEST(ResultLine, KeepsTheFieldsOfFiguresThatACaseLacks) {
  Result result;
  result.name = "launch";
  result.seconds = {1, 2};
  EXPECT_EQ(fieldsOf(result),
            (Words{"prog[0]", "launch", "2000000.000", "us", "-", "-", "-", "n=1"}));
  EXPECT_EQ(resultLine("prog", result, {}).back(), '1');
}

TEST(ResultLine, ATinyBandwidthIsNotZeroAndTheColumnsStayAligned) {
  Result tiny = pinnedCopy();
  tiny.name = "copy/1B";
  tiny.index = 0;
  tiny.traffic.bytes = 1;
  tiny.seconds.median = 5e-6;
  EXPECT_EQ(fieldsOf(tiny).at(4), "0.00020");
  EXPECT_EQ(resultLine("prog", tiny, {8, 9}).find("GB/s"),
            resultLine("prog", pinnedCopy(), {8, 9}).find("GB/s"));
}

TEST(ResultPath, FillsInHostProgramAndRank) {
  EXPECT_EQ(expandResultPath("%h/%p.%r.%r-100%%h", "node%p", "prog", 12).text,
            "node%p/prog.12.12-100%h");
  for (const char* pattern : {"%", "a%", "%x", "%H", "%%%"}) {
    EXPECT_THROW(expandResultPath(pattern, "node", "prog", 0), UsageError) << pattern;
  }
}

TEST(ResultPath, FillsInTheDateAndTime) {
  const auto digitsOf = [](const std::string& date) {
    return std::regex_replace(date, std::regex("[-:]|\\+.*"), "") + "Z";
  };
  const std::string before = digitsOf(currentDate());
  const std::string path = expandResultPath("%d", "node", "prog", 0).text;
  EXPECT_TRUE(expandResultPath("%d/a", "node", "prog", 0).hasDate);
  EXPECT_FALSE(expandResultPath("%%d-%h", "node", "prog", 0).hasDate);
  EXPECT_EQ(path.size(), before.size());
  EXPECT_LE(before, path);
  EXPECT_LE(path, digitsOf(currentDate()));
}

TEST(ResultPath, RefusesOnlyASuffixThatNamesAnotherFormat) {
  for (const char* pattern : {"r.json.gz", "r.Csv", "a.json/r.md", ".xml", "r.html"}) {
    EXPECT_THROW(expandResultPath(pattern, "node", "prog", 0), UsageError) << pattern;
  }
  for (const char* pattern : {"r", "r.", "r.out", "r.yaml", "r.ht", "a.csv/r", "r.%r", "r-%h"}) {
    EXPECT_NO_THROW(expandResultPath(pattern, "node.example.rs", "prog", 0)) << pattern;
  }
}

using ResultFiles = InAFolder;

std::string textOf(const fs::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

TEST_F(ResultFiles, TheOldTextStaysUntilItIsReplacedAndNothingElseIsLeft) {
  std::ofstream(folder / "a.json") << "old and long";
  ResultFile file({folder / "a.json"});
  EXPECT_EQ(textOf(folder / "a.json"), "old and long");
  file.write("new", true);
  EXPECT_EQ(textOf(folder / "a.json"), "new");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(ResultFiles, ALinkIsWrittenThroughEvenBeforeItsTargetExists) {
  fs::create_symlink("today.json", folder / "next.json");
  fs::create_symlink("next.json", folder / "latest.json");
  for (const char* text : {"first", "second"}) {
    ResultFile({folder / "latest.json"}).write(text, true);
    EXPECT_TRUE(fs::is_symlink(folder / "latest.json") && fs::is_symlink(folder / "next.json"));
    EXPECT_EQ(textOf(folder / "today.json"), text);
  }
}

TEST_F(ResultFiles, APathThatCannotBeWrittenIsRefusedWithItsCause) {
  const auto refusal = [&](const std::string& name) {
    return messageOf<UsageError>([&] { const ResultFile file({folder / name}); });
  };
  fs::create_symlink("loop", folder / "loop");
  fs::create_symlink("absent/../detour", folder / "detour");
  EXPECT_PRED2(contains, refusal("."), "not a regular file");
  EXPECT_PRED2(contains, refusal("absent/"), "not a regular file");
  EXPECT_PRED2(contains, refusal("absent/a.json"), "No such file or directory");
  EXPECT_PRED2(contains, refusal("loop"), "symbolic link");
  EXPECT_PRED2(contains, refusal("detour"), "symbolic link");
  EXPECT_PRED2(contains, refusal(std::string(300, 'a')), "too long");
}

TEST_F(ResultFiles, AFolderThatVanishesIsReported) {
  ResultFile file({folder / "a.json"});
  fs::remove(folder);
  EXPECT_THROW(file.write("{}", true), OutputError);
}

}  // namespace
}  // namespace perf
