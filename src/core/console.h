// The harness's lines on stdout and stderr.
#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>

namespace perf {

// The results cannot be delivered, so there is no point in going on.
struct OutputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A closed pipe or a file size limit then shows as a failed write, and the results can be saved.
void ignoreWriteSignals();

// These add the newline and flush. They throw OutputError.
void printLine(const std::string& line);
void printPassed();

void printError(FILE* stream, const std::string& text);
// The two lines with which the original programs fail.
void printFailed(const std::string& reason);
void printUsageError(const std::string& text);

// On a terminal, whatever is printed next takes its place.
void printProgress(const std::string& text);

}  // namespace perf
