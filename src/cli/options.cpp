#include "perf/options.h"

#include <utility>

#include "cli/command_line.h"

namespace perf {
namespace {

const char* ownHelpText = "";

// The options are a static of this function, because a program may read them in its own static
// initializers, before a global would have been constructed.
Options& currentOptions() {
  static Options options;
  return options;
}

}  // namespace

const Options& options() { return currentOptions(); }

void setOptions(const Options& options) { currentOptions() = options; }

void setOwnHelp(const char* text) { ownHelpText = text; }

const char* ownHelp() { return ownHelpText; }

std::optional<size_t> takeIterationsOption() {
  return std::exchange(currentOptions().iterations, std::nullopt);
}

}  // namespace perf
