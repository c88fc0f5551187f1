// The ways in which a case or a program ends early.
#pragma once

#include <stdexcept>
#include <string>

namespace perf {

constexpr int exitPassed = 0;
constexpr int exitFailed = 1;
constexpr int exitUsage = 2;
constexpr int exitSkipped = 77;

// Fails the case, which then gives no figure. The program runs its other cases and exits with 1.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A failure that an original program may want to report in its own words.
struct WrongByte : Failure {
  WrongByte(const std::string& reason, size_t offset, unsigned found, unsigned expected)
      : Failure(reason), offset(offset), found(found), expected(expected) {}

  size_t offset;
  unsigned found;
  unsigned expected;
};

// Skips the case, because this machine cannot run it.
struct Skip : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Says that the command line cannot be used. Nothing is measured, and the program exits with 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void skipUnless(bool condition, const std::string& reason) {
  if (!condition) {
    throw Skip(reason);
  }
}

}  // namespace perf
