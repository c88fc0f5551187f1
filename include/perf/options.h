// The options that the command line gave.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "perf/units.h"

namespace perf {

struct CaseRange {
  int first;
  int last;
};

struct Options {
  std::string program;
  std::vector<std::string> commandLine;

  std::vector<CaseRange> tests;  // An empty list selects all cases.
  std::optional<std::string> filter;
  std::multimap<std::string, std::string> axes;  // the values that --axis gave, by axis
  bool list = false;
  bool quick = false;
  bool smoke = false;
  std::vector<size_t> sizes;  // An empty list leaves the program its own sizes.
  std::optional<size_t> warmups;
  std::optional<size_t> iterations;
  std::optional<double> maxSeconds;
  double timeoutSeconds = 120;
  std::string jsonPath;
  std::string judgePath;
  std::string limitsPath;
  bool showLimits = false;
  bool strict = false;
  bool display = true;
  bool progress = false;
  int device = 0;
  unsigned threadsPerBlock = 256;

  // Only hipPerfDoctor has these.
  bool allGpus = false;
  std::optional<int> expectedGpus;
  std::optional<double> burnSeconds;
  std::string prometheusPath;

  // The options below only set the classic globals of test_common.h.
  size_t elementCount = 4_MiB;
  unsigned blocksPerCU = 6;
  unsigned verbose = 0;
  int debug = 0;
  int memsetValue = 0x42;
  int memsetD8Value = 0xDE;
  int memsetD16Value = 0xDEAD;
  unsigned memsetD32Value = 0xDEADBEEF;
  unsigned textureFilterMode = 0;
};

// Returns the options that HipTest::parseStandardArguments read.
const Options& options();

// Replaces the options. parseStandardArguments calls this, and a program seldom needs to.
void setOptions(const Options& options);

// Returns a path of this program's executable. Unlike /proc/self/exe, it is right in a process that
// several programs share.
const char* programPath();

// Adds a text about the program's own options to --help. Call it before parseStandardArguments.
void setOwnHelp(const char* text);

// Returns the value of --iterations and hides it from the harness. This is for a program in which
// that option counts something other than samples.
std::optional<size_t> takeIterationsOption();

}  // namespace perf

namespace HipTest {

// Reads the options that every program has. It exits after --help, --version, --judge or
// --show-limits, and with code 2 on bad usage. If `failOnUndefinedArg` is false, it moves unknown
// arguments to argv[1] onwards. It returns their count plus one.
int parseStandardArguments(int argc, char* argv[], bool failOnUndefinedArg);

}  // namespace HipTest
