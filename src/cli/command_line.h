// Reads the options that every program has.
#pragma once

#include <string>
#include <vector>

#include "perf/options.h"

namespace perf {

struct CommandLine {
  Options options;
  std::vector<size_t> unknown;  // the positions of the words that are not our options
  std::string reply;            // the text to print for --help or --version
};

// Parses a command line whose first word is the program's path. Throws UsageError for a bad value.
CommandLine parseCommandLine(const std::vector<std::string>& words, const std::string& ownHelp = "",
                             bool isDoctor = false);

}  // namespace perf
