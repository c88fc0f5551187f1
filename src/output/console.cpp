#include "output/console.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "perf/detail/text.h"

namespace perf {
namespace {

constexpr const char* red = "\x1b[31m";
constexpr const char* green = "\x1b[32m";
constexpr const char* yellow = "\x1b[33m";

std::atomic<bool> progressShown = false;

bool isTerminal(FILE* stream) { return isatty(fileno(stream)) != 0; }

bool writeLine(FILE* stream, const std::string& text, const char* colour = nullptr) {
  if (progressShown.exchange(false)) {
    std::fputs("\r\x1b[K", stderr);
  }
  const bool coloured =
      colour != nullptr && isTerminal(stream) && std::getenv("NO_COLOR") == nullptr;
  const std::string line = coloured ? colour + text + "\x1b[0m\n" : text + "\n";
  return std::fputs(line.c_str(), stream) >= 0 && std::fflush(stream) == 0;
}

}  // namespace

void checkStandardOutput(bool succeeded) {
  if (!succeeded) {
    throw OutputError(format("cannot write to the standard output: %s", std::strerror(errno)));
  }
}

void ignoreWriteSignals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

FILE* reserveStandardOutput() {
  static FILE* const real = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
  checkStandardOutput(real != nullptr && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0);
  return real;
}

void printLine(const std::string& line) { checkStandardOutput(writeLine(stdout, line)); }

void printPassed() { checkStandardOutput(writeLine(stdout, "PASSED!", green)); }

void printError(FILE* stream, const std::string& text) { writeLine(stream, "error: " + text, red); }

void printFailed(const std::string& reason) {
  printError(stdout, reason);
  printError(stdout, "TEST FAILED");
}

void printUsageError(const std::string& text) {
  printError(stderr, text);
  writeLine(stderr, "Run with --help to see the options.");
}

void printNote(const std::string& text) { writeLine(stderr, "note: " + text); }

void printWarning(const std::string& text) { writeLine(stderr, "warn: " + text, yellow); }

void printProgress(const std::string& text) {
  if (isTerminal(stderr)) {
    // Wrapping is off while the text is drawn, so that erasing one line erases all of it.
    std::fprintf(stderr, "\r\x1b[K\x1b[?7l%s\x1b[?7h", text.c_str());
    progressShown = true;
  } else {
    writeLine(stderr, text);
  }
}

}  // namespace perf
