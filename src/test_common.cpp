// parseStandardArguments, with which every program starts, and the options that it leaves for the
// harness. It copies them into the classic globals too.
#include "test_common.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "cli/command_line.h"
#include "cli/numbers.h"
#include "doctor/judge.h"
#include "output/console.h"
#include "output/privacy.h"
#include "perf/capabilities.h"
#include "perf/detail/checkup.h"
#include "perf/device.h"
#include "run/classic_context.h"
#include "run/server.h"
#include "timer.h"

size_t N;
int iterations;
unsigned blocksPerCU;
unsigned threadsPerBlock;
int p_gpuDevice;
int p_tests;
unsigned p_verbose;
int debug_test;
char memsetval;
char memsetD8val;
short memsetD16val;
int memsetD32val;
unsigned textureFilterMode;

namespace {

const char* ownHelp = "";
bool isDoctor = false;

// The options are a static of this function, because a program may read them in its own static
// initializers, before a global would have been constructed.
perf::Options& currentOptions() {
  static perf::Options options;
  return options;
}

void setGlobals(const perf::Options& options) {
  N = options.elementCount;
  iterations = static_cast<int>(options.iterations.value_or(1));
  blocksPerCU = options.blocksPerCU;
  threadsPerBlock = options.threadsPerBlock;
  p_gpuDevice = options.device;
  p_tests = options.tests.empty() ? -1 : options.tests.front().first;
  p_verbose = options.verbose;
  debug_test = options.debug;
  memsetval = static_cast<char>(options.memsetValue);
  memsetD8val = static_cast<char>(options.memsetD8Value);
  memsetD16val = static_cast<short>(options.memsetD16Value);
  memsetD32val = static_cast<int>(options.memsetD32Value);
  textureFilterMode = options.textureFilterMode;
}

// This sets the globals to their defaults before other static initializers run, because a program
// may read them that early, or without parsing its arguments at all.
struct DefaultGlobals {
  DefaultGlobals() { setGlobals({}); }
};
__attribute__((init_priority(101))) const DefaultGlobals defaultGlobals;

// Calls `print`, and exits if the output fails. A classic program would not catch the OutputError.
template <typename Print>
void printOrExit(Print print) {
  try {
    print();
  } catch (const perf::OutputError& error) {
    perf::printError(stderr, error.what());
    std::exit(perf::exitFailed);
  }
}

template <typename T, typename Parsed>
int store(const std::optional<Parsed>& parsed, T* output) {
  if (parsed) {
    *output = static_cast<T>(*parsed);
  }
  return parsed ? 1 : 0;
}

}  // namespace

namespace perf {

const Options& options() { return currentOptions(); }

void setOptions(const Options& options) { currentOptions() = options; }

void setOwnHelp(const char* text) { ownHelp = text; }

void useDoctorsOptions() { isDoctor = true; }

std::optional<size_t> takeIterationsOption() {
  return std::exchange(currentOptions().iterations, std::nullopt);
}

}  // namespace perf

namespace HipTest {

int parseStandardArguments(int argc, char* argv[], bool failOnUndefinedArg) {
  try {
    perf::serveIfAsked([] {
      if (perf::platform::idleProcessSpeedsStarts) {
        perf::platform::translateVariables();
        perf::deviceCount();
      }
    });
    const perf::CommandLine parsed = perf::parseCommandLine({argv, argv + argc}, ownHelp, isDoctor);
    if (!parsed.reply.empty()) {
      printOrExit([&] {
        perf::printLine(parsed.reply.substr(0, parsed.reply.find_last_not_of('\n') + 1));
      });
      std::exit(perf::exitPassed);
    }
    if (failOnUndefinedArg && !parsed.unknown.empty()) {
      const std::string shown = perf::shownUnknownArgument(argv[parsed.unknown.front()]);
      throw perf::UsageError("Bad argument '" + shown + "'");
    }
    // Every program can judge a file, so `hipperf run` needs no hipPerfDoctor among its programs.
    if (!parsed.options.judgePath.empty() || parsed.options.showLimits) {
      std::exit(perf::doctor::judgeOrShowLimits(parsed.options));
    }
    perf::platform::translateVariables();
    perf::setOptions(parsed.options);
    setGlobals(parsed.options);
    int kept = 1;
    for (const size_t position : parsed.unknown) {
      argv[kept++] = argv[position];
    }
    return kept;
  } catch (const perf::UsageError& error) {
    perf::printUsageError(error.what());
    std::exit(perf::exitUsage);
  }
}

int parseSize(const char* text, size_t* output) { return store(perf::parseSize(text), output); }

// A value above INT_MAX, such as 0xDEADBEEF, is stored as the int with the same bits.
int parseInt(const char* text, int* output) {
  return store(perf::parseInteger(text, std::numeric_limits<int>::min(), UINT32_MAX), output);
}

int parseUInt(const char* text, unsigned* output) {
  return store(perf::parseInteger(text, 0, UINT32_MAX), output);
}

unsigned setNumBlocks(unsigned blocksPerCU, unsigned threadsPerBlock, size_t n) {
  HIPASSERT(threadsPerBlock > 0);
  int current = 0;
  HIPCHECK(hipGetDevice(&current));
  const size_t most = size_t{blocksPerCU} * perf::device(current).computeUnits;
  return static_cast<unsigned>(std::min(most, perf::divideRoundingUp(n, threadsPerBlock)));
}

long long get_time() { return static_cast<long long>(CPerfCounter::Now() * 1e6); }

double elapsed_time(long long start, long long stop) {
  return static_cast<double>(stop - start) / 1000;
}

void reportPassed() {
  const perf::Options& options = perf::options();
  const bool severalTests =
      options.tests.size() > 1 ||
      (!options.tests.empty() && options.tests[0].first != options.tests[0].last);
  if (!options.jsonPath.empty() || options.list || options.filter || options.smoke ||
      !options.axes.empty() || severalTests) {
    perf::printWarning(
        "this program has only the classic interface: it ignores --json, --list, --filter, --axis, "
        "--smoke and all but the first of --tests");
  }
  // The hipperf command sets this when it reads the program's lines with --figure.
  if (const char* path = std::getenv("HIPPERF_CONTEXT")) {
    perf::saveContext(path);
  }
  printOrExit(perf::printPassed);
}

}  // namespace HipTest
