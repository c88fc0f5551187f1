// What a result file says about a GPU, in the form in which the checks read it.
#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace perf::doctor {

// A number that the file lacks is NaN. So is all that is computed from it, and a comparison with it
// is false. A check therefore finds nothing in what was not measured.
constexpr double notKnown = NAN;

template <typename... Numbers>
bool known(Numbers... numbers) {
  return (... && !std::isnan(numbers));
}

inline double knownOr(double number, double otherwise) {
  return known(number) ? number : otherwise;
}
inline double ratio(double a, double b) { return b != 0 ? a / b : notKnown; }
inline double lesser(double a, double b) { return known(a, b) ? std::fmin(a, b) : notKnown; }
inline double greater(double a, double b) { return known(a, b) ? std::fmax(a, b) : notKnown; }

// Returns whether the text holds a match of a POSIX extended regular expression.
bool matches(const std::string& text, const char* pattern);

// One case in one round.
struct Row {
  std::string name;
  std::vector<std::string> flags;
  double nanoseconds = notKnown;  // the median
  double bestNanoseconds = notKnown;
  double samples = notKnown;
  double bytes = notKnown;
  double bytesPerSecond = notKnown;
  std::string gpuAxis;
  double round = notKnown;  // Only `hipperf run` and `hipperf ab` make rounds.
  std::map<std::string, double> metrics = {};

  double metric(const std::string& key) const {
    return metrics.count(key) > 0 ? metrics.at(key) : notKnown;
  }
  bool hasFlag(const char* flag) const;
  double gigabytesPerSecond() const { return bytesPerSecond / 1e9; }
};

struct FailedCase {
  std::string name;
  std::string reason;
};

struct Evidence {
  // These two return a value of the file's context by its path, such as "device/link/lanes". True
  // is 1 and false is 0. A text that the file lacks is empty.
  double number(const std::string& path) const;
  std::string text(const std::string& path) const;

  // Takes the fastest round of each case whose name matches, and returns the slowest of those. Rows
  // that do not show what the hardware can do are left out. With none left, nothing in it is known.
  Row slowestCase(const char* pattern) const;
  // Returns whether a case whose name matches was measured or has failed.
  bool hasCase(const char* pattern) const;
  size_t rowsFlagged(const char* flag) const;

  bool isGpu() const { return text("platform") != "host"; }
  // Returns whether another process used the GPU during a tenth or more of the rows.
  bool isBusy() const;

  // Stored findings carry this number, by which the hipperf command notices that they no longer fit
  // the rows. It must be computed in the same way there.
  uint32_t checksum() const;

  std::map<std::string, double> numbers;
  std::map<std::string, std::string> texts;
  std::map<std::string, std::string> variables;
  bool hasEnvironment = false;
  std::map<std::string, double> ownBounds;  // those of --limits, when it was last judged
  std::vector<Row> rows;
  std::vector<FailedCase> failures;
  std::vector<FailedCase> skips = {};
};

// Cuts a text of the file down to a length that a finding can quote.
inline std::string quotable(const std::string& text) { return text.substr(0, 200); }

}  // namespace perf::doctor
