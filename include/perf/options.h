// The command line as a value (docs/command-line.md).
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

  std::vector<CaseRange> tests;  // empty for all
  std::optional<std::string> filter;
  std::multimap<std::string, std::string> axes;  // the values that --axis gave, by axis
  bool list = false;
  bool quick = false;
  bool smoke = false;
  std::vector<size_t> sizes;  // empty for the program's own
  std::optional<size_t> warmups;
  std::optional<size_t> iterations;
  std::optional<double> maxSeconds;
  double timeoutSeconds = 120;
  std::string jsonPath;
  bool display = true;
  bool progress = false;
  int device = 0;
  unsigned threadsPerBlock = 256;

  // These only set the classic globals.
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

// What HipTest::parseStandardArguments read.
const Options& options();

// Replaces them. parseStandardArguments calls this, and a program seldom needs to.
void setOptions(const Options& options);

// Text about a program's own options, for --help. Call it before parsing.
void setOwnHelp(const char* text);

// For a program in which --iterations counts something else: the harness then does not see it.
std::optional<size_t> takeIterationsOption();

}  // namespace perf

namespace HipTest {

// Exits after --help or --version, and with code 2 on bad usage. With `failOnUndefinedArg` false
// it moves unknown arguments to argv[1] onwards. Returns their count plus one.
int parseStandardArguments(int argc, char* argv[], bool failOnUndefinedArg);

}  // namespace HipTest
