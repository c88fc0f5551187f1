#include "cli/command_line.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <climits>
#include <set>

#include "cli/numbers.h"
#include "perf/errors.h"

namespace perf {
namespace {

constexpr int64_t maxCount = 1'000'000'000;
constexpr double maxSeconds = 1e6;
constexpr size_t maxTextLength = 4000;

// Holds the parser of an option's value, and the words with which --help and errors describe it.
template <typename Parse>
struct Reader {
  const char* placeholder;
  std::string accepted;
  Parse parse;
};
template <typename Parse>
Reader(const char*, std::string, Parse) -> Reader<Parse>;

auto integer(int64_t least, int64_t most) {
  return Reader{"N", fmt::format("a whole number from {} to {}", least, most),
                [=](const std::string& text) { return parseInteger(text, least, most); }};
}

auto seconds() {
  return Reader{"S", fmt::format("seconds above 0, up to {}", maxSeconds),
                [](const std::string& text) { return parseSeconds(text, maxSeconds); }};
}

auto nonEmptyText(const char* placeholder, const char* meaning) {
  return Reader{placeholder, fmt::format("{} of 1 to {} characters", meaning, maxTextLength),
                [](const std::string& text) {
                  return text.empty() || text.size() > maxTextLength ? std::nullopt
                                                                     : std::optional(text);
                }};
}

std::optional<std::pair<std::string, std::string>> parseAxisChoice(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == text.size() ||
      text.size() > maxTextLength) {
    return std::nullopt;
  }
  return std::pair(text.substr(0, equals), text.substr(equals + 1));
}

class Parser {
 public:
  Parser(CommandLine& parsed, bool isDoctor)
      : parsed_(parsed), app_("Measures the HIP runtime.", parsed.options.program) {
    app_.set_version_flag("--version", "hipperf " HIPPERF_VERSION, "Print the version and exit");
    app_.get_formatter()->column_width(28);
    app_.footer(
        "Exit codes: 0 passed; 1 a case failed, or no usable GPU; 2 bad usage; 77 all skipped.");
    if (isDoctor) {
      addDoctorsOptions(parsed.options);
    }
    addCommonOptions(parsed.options);
    addClassicOptions(parsed.options);
    if (isDoctor) {
      shortenDoctorsHelp();
    }
  }

  void parse(const std::vector<std::string>& words, const std::string& ownHelp) {
    std::vector<std::string> known = takeKnownWords(words);
    std::reverse(known.begin(), known.end());
    try {
      app_.parse(known);
    } catch (const CLI::CallForHelp&) {
      parsed_.reply = app_.help() + ownHelp;
    } catch (const CLI::CallForVersion& version) {
      parsed_.reply = std::string(version.what()) + "\n";
    } catch (const CLI::ParseError& error) {
      throw UsageError(error.what());
    }
  }

 private:
  // Adds an option that sets `value`. If the option is repeated, the last value counts. An error
  // calls it `originalName`, if that is given, as the original programs did.
  template <typename Value, typename Parse>
  void add(const std::string& names, Value& value, const Reader<Parse>& reader, const char* help,
           const char* originalName = nullptr) {
    const auto store = [&value](const auto& read) { value = static_cast<Value>(read); };
    addEach(names, store, reader, help, originalName);
  }

  // Adds an option that calls `store` each time that it is given.
  template <typename Store, typename Parse>
  void addEach(const std::string& names, Store store, const Reader<Parse>& reader, const char* help,
               const char* originalName = nullptr) {
    const std::string longName = names.substr(names.rfind("--") + 2);
    const std::string subject =
        fmt::format("Bad {} argument: --{} takes {}",
                    originalName != nullptr ? originalName : longName, longName, reader.accepted);
    CLI::Option* option =
        app_.add_option(names)->description(help)->type_name(reader.placeholder)->group(group_);
    option->take_all()->each([store, parse = reader.parse, subject](const std::string& text) {
      const auto read = parse(text);
      if (!read) {
        throw UsageError(fmt::format("{}, not '{:.100}'", subject, text));
      }
      store(*read);
    });
    missingValueErrors_[option] = subject + ", and none was given";
  }

  // Adds an option that may not name two files, because ignoring one could hide a fault.
  void addFileToRead(const std::string& name, std::string& path, const char* help) {
    const auto store = [&path, name](const std::string& read) {
      if (!path.empty() && path != read) {
        throw UsageError(fmt::format("Bad {0} argument: --{0} takes only one file", name));
      }
      path = read;
    };
    addEach("--" + name, store, nonEmptyText("FILE", "a path"), help);
  }

  void addFlag(const std::string& names, bool& value, bool whenGiven, const char* help) {
    app_.add_flag_callback(
        names, [&value, whenGiven] { value = whenGiven; }, help);
  }

  void addCommonOptions(Options& options) {
    add("-t,--tests", options.tests,
        Reader{"LIST", "case numbers and ranges such as 0-3,9, or -1 for all", parseCaseList},
        "Cases by number: 5, or 0-3,9; -1 is all");
    add("--filter", options.filter, nonEmptyText("REGEX", "a regular expression"),
        "Cases whose name holds a match");
    addEach(
        "--axis", [&options](const auto& choice) { options.axes.insert(choice); },
        Reader{"NAME=VALUE", "NAME=VALUE, as in direction=H2D or bytes=4k", parseAxisChoice},
        "Cases by an axis, as in bytes=4k; repeatable");
    addFlag("--list", options.list, true, "Print the cases; with --json, their axes too");
    addFlag("--quick", options.quick, true, "A subset of the cases, with a small time budget");
    addFlag("--smoke", options.smoke, true, "A self-test: verify each kind of case, time nothing");
    add("--sizes", options.sizes,
        Reader{"LIST",
               fmt::format(
                   "up to {} sizes from 1 to 1024G, as a list (4097,1M) or a doubling range (1:1G)",
                   maxSizeCount),
               parseSizeList},
        "In place of the program's sizes: 4097,1M or 1:1G");
    add("-W,--warmups", options.warmups, integer(0, maxCount), "Exactly this many warm-up passes");
    add("-i,-I,--iterations", options.iterations, integer(1, maxCount),
        "Exactly this many samples");
    add("--max-time", options.maxSeconds, seconds(),
        "Sampling budget of a case (0.25; quick 0.02)");
    add("--timeout", options.timeoutSeconds, seconds(),
        "Give up when a case makes no progress (120)");
    add("--json", options.jsonPath, nonEmptyText("PATH", "a path"),
        "Result file, or -; %d date, %h host, %p program, %r rank");
    addFileToRead("judge", options.judgePath,
                  "Judge a result file's health again; --json saves it");
    addFileToRead("limits", options.limitsPath, "Your own bounds for the health checks");
    addFlag("--show-limits", options.showLimits, true,
            "Print those bounds, as --limits reads them");
    addFlag("--strict", options.strict, true, "Make every warning of those checks bad");
    addFlag("-S,--no-display", options.display, false, "Print no result lines");
    addFlag("-P,--progress", options.progress, true, "Show progress even without a terminal");
    add("-g,--gpu", options.device, integer(0, INT_MAX), "The device to measure (0)", "gpuDevice");
    add("--threadsPerBlock", options.threadsPerBlock, integer(1, 1024),
        "Block size, where a program has a choice (256)");
  }

  void addDoctorsOptions(Options& options) {
    addFlag("--all-gpus", options.allGpus, true,
            "One table for the node; x.json gives x-gpu0.json");
    add("--expect-gpus", options.expectedGpus, integer(1, 4096), "Fail a node with fewer GPUs");
    add("--burn", options.burnSeconds, seconds(), "First hold full power for this many seconds");
    add("--prometheus", options.prometheusPath, nonEmptyText("PATH", "a path"),
        "Write metrics for node_exporter, as in gpu.prom");
  }

  // The doctor still takes these options, because `hipperf run` gives all programs the same ones.
  void shortenDoctorsHelp() {
    app_.description("Says in a few seconds whether a GPU is healthy.");
    app_.footer("Exit codes: 0 nothing is bad; 1 something is; 2 bad usage; 77 it cannot judge.");
    const std::set<std::string> ofNoUse = {"--axis",       "--sizes",    "--warmups",
                                           "--iterations", "--max-time", "--threadsPerBlock"};
    for (CLI::Option* option : app_.get_options()) {
      if (option->get_group() == group_ || ofNoUse.count(option->get_name()) > 0) {
        option->group("");
      }
    }
    app_.get_option("--quick")->description("Leave out the tests of the memory and the arithmetic");
  }

  void addClassicOptions(Options& options) {
    group_ = "Options that only set the classic globals";
    add("-N,--N", options.elementCount, Reader{"SIZE", "a size up to 1024G", parseSize}, "N (4M)",
        "N size");
    add("--blocksPerCU", options.blocksPerCU, integer(1, 1 << 16), "blocksPerCU (6)");
    add("-v,--verbose", options.verbose, integer(0, UINT_MAX), "p_verbose (0)");
    add("-d,--debug", options.debug, integer(INT_MIN, INT_MAX), "debug_test (0)");
    add("--memsetval", options.memsetValue, integer(SCHAR_MIN, UCHAR_MAX), "memsetval (0x42)");
    add("--memsetD8val", options.memsetD8Value, integer(SCHAR_MIN, UCHAR_MAX),
        "memsetD8val (0xDE)");
    add("--memsetD16val", options.memsetD16Value, integer(SHRT_MIN, USHRT_MAX),
        "memsetD16val (0xDEAD)");
    add("--memsetD32val", options.memsetD32Value, integer(INT_MIN, UINT_MAX),
        "memsetD32val (0xDEADBEEF)");
    add("--textureFilterMode", options.textureFilterMode, integer(0, UINT_MAX),
        "textureFilterMode (0)");
  }

  // Returns the words that are our options and their values, and records the others as unknown.
  // Only whole names count, because CLI11 would read a program's own "-threads" as "-t hreads".
  std::vector<std::string> takeKnownWords(const std::vector<std::string>& words) {
    std::vector<std::string> known;
    for (size_t position = 1; position < words.size(); ++position) {
      const std::string word = words[position] == "-gpuDevice" ? "--gpu" : words[position];
      const size_t equals = word.rfind("--", 0) == 0 ? word.find('=') : std::string::npos;
      const std::string name = word.substr(0, equals);
      const CLI::Option* option =
          name.rfind('-', 0) == 0 ? app_.get_option_no_throw(name) : nullptr;
      const auto takesValue = missingValueErrors_.find(option);
      if (takesValue != missingValueErrors_.end()) {
        if (equals == std::string::npos && ++position == words.size()) {
          throw UsageError(takesValue->second);
        }
        known.push_back(name);
        known.push_back(equals == std::string::npos ? words[position] : word.substr(equals + 1));
      } else if (option != nullptr && equals == std::string::npos) {
        known.push_back(name);
      } else if (word != " ") {
        parsed_.unknown.push_back(position);
      }
    }
    return known;
  }

  CommandLine& parsed_;
  CLI::App app_;
  std::string group_ = "Options";
  std::map<const CLI::Option*, std::string> missingValueErrors_;
};

// An option that did nothing could let a node pass that it was meant to fail.
void refuseIdleOptions(const Options& options) {
  const bool isJudging = !options.judgePath.empty();
  const char* idle = options.expectedGpus               ? "expect-gpus"
                     : !options.prometheusPath.empty()  ? "prometheus"
                     : options.burnSeconds && isJudging ? "burn"
                                                        : nullptr;
  if (idle != nullptr && (isJudging || options.smoke)) {
    throw UsageError(fmt::format("Bad {0} argument: --{0} does not go with --{1}", idle,
                                 isJudging ? "judge" : "smoke"));
  }
}

}  // namespace

CommandLine parseCommandLine(const std::vector<std::string>& words, const std::string& ownHelp,
                             bool isDoctor) {
  CommandLine parsed;
  parsed.options.commandLine = words;
  if (!words.empty()) {
    parsed.options.program = words[0].substr(words[0].rfind('/') + 1);
  }
  Parser(parsed, isDoctor).parse(words, ownHelp);
  refuseIdleOptions(parsed.options);
  return parsed;
}

}  // namespace perf
