// From the words of a command line to the options and the selected cases.
#include "cli/command_line.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "cli/numbers.h"
#include "cli/selection.h"
#include "perf/detail/text.h"
#include "perf/errors.h"
#include "support.h"

namespace perf {
namespace {

using Words = std::vector<std::string>;
using Sizes = std::vector<size_t>;
using Numbers = std::vector<int>;

std::optional<int64_t> anyInteger(const std::string& text) {
  return parseInteger(text, INT64_MIN, INT64_MAX);
}

std::string rangesIn(const std::string& text) {
  const auto ranges = parseCaseList(text);
  if (!ranges) {
    return "refused";
  }
  std::string listed;
  for (const CaseRange& range : *ranges) {
    listed += format("[%d %d]", range.first, range.last);
  }
  return listed;
}

TEST(Numbers, IntegersAreDecimalHexadecimalOrOctal) {
  for (const char* text : {"255", "+255", "0xff", "0XFF", "0377", " 255\r\n"}) {
    EXPECT_EQ(anyInteger(text), 255) << text;
  }
  EXPECT_EQ(anyInteger("0"), 0);
  EXPECT_EQ(anyInteger("-0x10"), -16);
  for (const char* text : {"", " ", "-", "--1", "+-1", "0x", "0x-1", "08", "1.0", "1e3", "1 2",
                           "12a", "9223372036854775808", "18446744073709551617"}) {
    EXPECT_FALSE(anyInteger(text)) << text;
  }
}

TEST(Numbers, AnIntegersLimitsAreIncluded) {
  EXPECT_EQ(parseInteger("-2", -2, 5), -2);
  EXPECT_EQ(parseInteger("5", -2, 5), 5);
  EXPECT_FALSE(parseInteger("-3", -2, 5));
  EXPECT_FALSE(parseInteger("6", -2, 5));
}

TEST(Numbers, SecondsArePositiveAndFinite) {
  EXPECT_EQ(parseSeconds(".25", 10), 0.25);
  EXPECT_EQ(parseSeconds("1e1", 10), 10);
  for (const char* text : {"", "0", "-1", "10.1", "nan", "inf", "1e999", "1s", "0,5"}) {
    EXPECT_FALSE(parseSeconds(text, 10)) << text;
  }
}

TEST(Numbers, EverySpellingOfASizeIsAPowerOf1024) {
  for (const char* text :
       {"4096", "4096B", "4k", "4K", "4KB", "4KiB", "4kib", "4 KiB", "0x1000", "0x4k", "010000"}) {
    EXPECT_EQ(parseSize(text), 4096U) << text;
  }
  EXPECT_EQ(parseSize("3MB"), 3145728U);
  EXPECT_EQ(parseSize("5G"), 5368709120U);
  EXPECT_EQ(parseSize("1024G"), maxSizeBytes);
  for (const char* text : {"", "k", "-4k", "1.5M", "4kk", "4Ki", "1T", "1025G", "1099511627777",
                           "17179869185G", "99999999999999999999"}) {
    EXPECT_FALSE(parseSize(text)) << text;
  }
}

TEST(Numbers, ASizeListKeepsItsOrderAndDoublesItsRanges) {
  EXPECT_EQ(parseSizeList("1M, 4097"), (Sizes{1_MiB, 4097}));
  EXPECT_EQ(parseSizeList("3:24"), (Sizes{3, 6, 12, 24}));
  EXPECT_EQ(parseSizeList("2k,1k:5k,4096"), (Sizes{2048, 1024, 4096}));
  EXPECT_EQ(parseSizeList("1:1024G").value_or(Sizes{}).size(), 41U);
  for (const char* text : {"", ",", "1,", ",1", "0", "0:4", "8:4", "1:", ":4", "1:2:4", "1;2"}) {
    EXPECT_FALSE(parseSizeList(text)) << text;
  }
}

TEST(Numbers, ASizeListHasABoundedLength) {
  std::string list = "1";
  for (size_t bytes = 2; bytes <= maxSizeCount; ++bytes) {
    list += "," + std::to_string(bytes);
  }
  EXPECT_TRUE(parseSizeList(list));
  EXPECT_FALSE(parseSizeList(list + ",1G"));
}

TEST(Numbers, ACaseListHoldsNumbersAndRanges) {
  EXPECT_EQ(rangesIn("5"), "[5 5]");
  EXPECT_EQ(rangesIn("0-3, 9"), "[0 3][9 9]");
  EXPECT_EQ(rangesIn("-1"), "");
  for (const char* text : {"", "-2", "-1,2", "3-1", "1-", "1-2-3", "1,,2", "all", "2147483648"}) {
    EXPECT_EQ(rangesIn(text), "refused") << text;
  }
}

TEST(Numbers, PrintedValuesReadBack) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 1000; ++round) {
    const auto value = static_cast<int64_t>(random() >> (1 + random() % 63));
    ASSERT_EQ(anyInteger(std::to_string(-value)), -value);
    ASSERT_EQ(anyInteger(format("%#lx", value)), value);
    ASSERT_EQ(anyInteger(format("%#lo", value)), value);
    const size_t bytes = (1 + random() % 1024) << random() % 31;
    ASSERT_EQ(parseSize(formatBytes(bytes)), bytes);
    const int first = static_cast<int>(random() % 5000);
    ASSERT_EQ(rangesIn(format("%d-%d", first, first + round)),
              format("[%d %d]", first, first + round));
  }
}

TEST(Numbers, JunkIsRefusedOrGivesValuesWithinTheLimits) {
  constexpr std::string_view alphabet = "00112789xkGiB,,::-+ .\xff";
  std::mt19937 random(4);
  size_t sizesRead = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text(random() % 7, ' ');
    std::generate(text.begin(), text.end(), [&] { return alphabet[random() % alphabet.size()]; });
    SCOPED_TRACE(text);
    ASSERT_LE(std::abs(parseInteger(text, -50, 50).value_or(0)), 50);
    for (const size_t bytes : parseSizeList(text).value_or(Sizes{})) {
      ASSERT_TRUE(bytes > 0 && bytes <= maxSizeBytes);
      ++sizesRead;
    }
    for (const CaseRange& range : parseCaseList(text).value_or(std::vector<CaseRange>{})) {
      ASSERT_TRUE(range.first >= 0 && range.first <= range.last);
    }
    text += '?';
    ASSERT_FALSE(anyInteger(text) || parseSizeList(text) || parseCaseList(text) ||
                 parseSeconds(text, 1e9));
  }
  EXPECT_GT(sizesRead, 100U);
}

CommandLine parse(Words words) {
  words.insert(words.begin(), "/some/folder/program");
  return parseCommandLine(words);
}

std::string refusalOf(const Words& words) {
  return messageOf<UsageError>([&] { parse(words); });
}

TEST(CommandLine, ReadsTheCommonOptions) {
  const CommandLine parsed =
      parse({"--list", "--quick", "--sizes", "1k,3", "-W", "0", "--iterations=7", "--max-time",
             "0.25", "--timeout", "9", "--json", "a b.json", "-S", "-P", "--filter=a=b"});
  const Options& options = parsed.options;
  EXPECT_TRUE(parsed.unknown.empty() && parsed.reply.empty());
  EXPECT_EQ(options.program, "program");
  EXPECT_TRUE(options.list && options.quick && options.progress && !options.display);
  EXPECT_EQ(options.sizes, (Sizes{1024, 3}));
  EXPECT_EQ(options.warmups, 0U);
  EXPECT_EQ(options.iterations, 7U);
  EXPECT_EQ(options.maxSeconds, 0.25);
  EXPECT_EQ(options.timeoutSeconds, 9);
  EXPECT_EQ(options.jsonPath, "a b.json");
  EXPECT_EQ(options.filter, "a=b");
}

TEST(CommandLine, KnowsTheOriginalSpellings) {
  for (const char* name : {"-g", "--gpu", "-gpuDevice"}) {
    EXPECT_EQ(parse({name, "1"}).options.device, 1) << name;
  }
  for (const char* name : {"-i", "-I", "--iterations"}) {
    EXPECT_EQ(parse({name, "0x10"}).options.iterations, 16U) << name;
  }
  EXPECT_TRUE(parse({"-t", "3", "--tests", "-1"}).options.tests.empty());
}

TEST(CommandLine, KeepsUnknownWordsInOrderAndSkipsASingleSpace) {
  const CommandLine parsed =
      parse({"-threads", "4", " ", "-W", "2", "--iter", "", "--", "-SP", "--quick=1", "-", "N"});
  EXPECT_EQ(parsed.unknown, (Sizes{1, 2, 6, 7, 8, 9, 10, 11, 12}));
  EXPECT_EQ(parsed.options.warmups, 2U);
  EXPECT_TRUE(parsed.options.display && !parsed.options.quick);
}

TEST(CommandLine, AValueIsTakenAsItIs) {
  for (const std::string value : {"-x", "--", "--list", "--help", "-h", "-gpuDevice", "[a,b]", "[]",
                                  "[[ab]]", "{}", "%%", "++", "a,b", " ", "'a'", "\"a\"", "\xff"}) {
    for (const Words& words : {Words{"--filter", value}, Words{"--filter=" + value}}) {
      const CommandLine parsed = parse(words);
      EXPECT_EQ(parsed.options.filter, value);
      EXPECT_TRUE(parsed.unknown.empty() && parsed.reply.empty() && !parsed.options.list) << value;
    }
  }
}

TEST(CommandLine, TheLastOfARepeatedOptionHoldsAndEachIsChecked) {
  const Options options =
      parse({"-i", "1", "--quick", "-I", "2", "--quick", "--sizes", "1", "--sizes", "2"}).options;
  EXPECT_EQ(options.iterations, 2U);
  EXPECT_EQ(options.sizes, Sizes{2});
  EXPECT_TRUE(options.quick);
  EXPECT_PRED2(contains, refusalOf({"-i", "x", "-i", "2"}), "not 'x'");
}

TEST(CommandLine, ABadEmptyOrMissingValueIsNamed) {
  EXPECT_EQ(refusalOf({"-i", "0"}),
            "Bad iterations argument: --iterations takes a whole number from 1 to 1000000000, "
            "not '0'");
  EXPECT_PRED2(contains, refusalOf({"-gpuDevice", "-1"}), "Bad gpuDevice argument");
  EXPECT_PRED2(contains, refusalOf({"-N", "4x"}), "Bad N size argument");
  EXPECT_PRED2(contains, refusalOf({"--tests", "[1,2]"}), "not '[1,2]'");
  EXPECT_PRED2(contains, refusalOf({"--threadsPerBlock", "1025"}), "1 to 1024");
  EXPECT_PRED2(contains, refusalOf({"--filter", std::string(4001, 'a')}), "4000 characters");
  for (const std::string name : {"--tests", "--filter", "--json", "--sizes", "--timeout"}) {
    EXPECT_PRED2(contains, refusalOf({name, ""}), "not ''");
    EXPECT_PRED2(contains, refusalOf({name + "=", "--quick"}), "not ''");
    EXPECT_PRED2(contains, refusalOf({name}), "none was given");
  }
}

TEST(CommandLine, AnswersHelpAndVersion) {
  EXPECT_PRED2(contains, parse({"--help"}).reply, "--max-time");
  EXPECT_EQ(parse({"-h"}).reply, parse({"--help"}).reply);
  EXPECT_EQ(parse({"--version"}).reply.rfind("hipperf ", 0), 0U);
}

Numbers selectedBy(const Words& words) {
  const std::vector<Name> cases = {Name{"copy", "H2D", 4_KiB},
                                   Name{"copy", "H2D", 1_GiB}.quickIf(false),
                                   Name{"copy", "D2H", 4_KiB}, Name{"fill", "", size_t{4097}}};
  return selectCases(cases, parse(words).options);
}

TEST(Selection, GivesEachCaseOnceInTheProgramsOrder) {
  EXPECT_EQ(selectedBy({}), (Numbers{0, 1, 2, 3}));
  EXPECT_EQ(selectedBy({"-t", "3,0-1,1"}), (Numbers{0, 1, 3}));
}

TEST(Selection, AFilterSearchesTheNamesOfTheChosenNumbers) {
  EXPECT_EQ(selectedBy({"--filter", "4KiB"}), (Numbers{0, 2}));
  EXPECT_EQ(selectedBy({"--filter", "^fill/4097B$"}), Numbers{3});
  EXPECT_EQ(selectedBy({"--filter", "H2D|fill", "-t", "1-2"}), Numbers{1});
}

TEST(Selection, AFilterMayLookAheadAndRepeatARepetition) {
  EXPECT_EQ(selectedBy({"--filter", "^(?!.*H2D)"}), (Numbers{2, 3}));
  const std::vector<Name> cases = {Name{std::string(80, 'a')}, Name{"aQ"}};
  EXPECT_EQ(selectCases(cases, parse({"--filter", "(.*)*Q"}).options), Numbers{1});
}

TEST(Selection, QuickLeavesOutOnlyWhatTheUserDidNotChoose) {
  EXPECT_EQ(selectedBy({"--quick"}), (Numbers{0, 2, 3}));
  EXPECT_EQ(selectedBy({"--quick", "-t", "1"}), Numbers{1});
  EXPECT_EQ(selectedBy({"--quick", "--sizes", "1G"}), (Numbers{0, 1, 2, 3}));
}

TEST(Selection, ABadOrEmptySelectionIsBadUsage) {
  const auto refusal = [](const Words& words) {
    return messageOf<UsageError>([&] { selectedBy(words); });
  };
  EXPECT_PRED2(contains, refusal({"-t", "2-4"}), "takes 0 to 3 in this program, not 4");
  EXPECT_PRED2(contains, refusal({"--filter", "("}), "regular expression, not '('");
  EXPECT_PRED2(contains, refusal({"--filter", "h2d"}), "no case matches the selection;");
  EXPECT_PRED2(contains, refusal({"--filter", "GiB", "--quick"}), "in the --quick subset");
}

}  // namespace
}  // namespace perf
