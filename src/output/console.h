// Prints the harness's lines on stdout and stderr.
#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>

namespace perf {

// Thrown when the results cannot be printed or saved. It ends the run, as measuring more is
// useless.
struct OutputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws OutputError, with the cause in errno, unless a call on the standard output succeeded.
void checkStandardOutput(bool succeeded);

// Ignores SIGPIPE and SIGXFSZ. A closed pipe or a file size limit then makes a write fail instead
// of killing the process, so the results can still be saved.
void ignoreWriteSignals();

// Sends all that the process prints on stdout to stderr from now on, and returns the real standard
// output. Throws OutputError if either is closed.
FILE* reserveStandardOutput();

// These two print a line on stdout and flush it. They throw OutputError if that fails.
void printLine(const std::string& line);
void printPassed();

void printError(FILE* stream, const std::string& text);
// Prints the two lines with which the original programs fail: the reason, and "TEST FAILED".
void printFailed(const std::string& reason);
void printUsageError(const std::string& text);

// Prints a progress line on stderr. On a terminal, the next line that is printed replaces it.
void printProgress(const std::string& text);

}  // namespace perf
