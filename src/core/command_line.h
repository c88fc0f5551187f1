// Reads the options that every program has.
#pragma once

#include <string>
#include <vector>

#include "perf/options.h"

namespace perf {

struct CommandLine {
  Options options;
  std::vector<size_t> unknown;  // positions of the words that are no option of ours
  std::string reply;            // to --help or --version
};

// The words start with the program's path. Throws UsageError for a bad value.
CommandLine parseCommandLine(const std::vector<std::string>& words,
                             const std::string& ownHelp = "");

// What setOwnHelp was given.
const char* ownHelp();

}  // namespace perf
