#include "doctor/evidence.h"

#include <regex.h>

#include <algorithm>

#include "perf/detail/text.h"
#include "perf/errors.h"

namespace perf::doctor {
namespace {

class Pattern {
 public:
  explicit Pattern(const char* pattern) {
    if (regcomp(&compiled_, pattern, REG_EXTENDED | REG_NOSUB) != 0) {
      throw Failure(format("cannot compile the pattern of a check, or out of memory: %s", pattern));
    }
  }
  ~Pattern() { regfree(&compiled_); }
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;

  bool isIn(const std::string& text) const {
    return regexec(&compiled_, text.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  regex_t compiled_{};
};

// One sample alone may have met a pause of the host.
bool showsHardware(const Row& row) {
  return !row.hasFlag("shared") && !row.hasFlag("cold") && row.samples != 1;
}

// This is the CRC-32 of gzip and of Python's zlib.crc32.
uint32_t crc32Of(const std::string& text) {
  uint32_t crc = UINT32_MAX;
  for (const unsigned char byte : text) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) {
      crc = (crc >> 1) ^ ((crc & 1) * 0xEDB88320);
    }
  }
  return ~crc;
}

}  // namespace

bool matches(const std::string& text, const char* pattern) { return Pattern(pattern).isIn(text); }

bool Row::hasFlag(const char* flag) const {
  return std::find(flags.begin(), flags.end(), flag) != flags.end();
}

double Evidence::number(const std::string& path) const {
  const auto found = numbers.find(path);
  return found != numbers.end() ? found->second : notKnown;
}

std::string Evidence::text(const std::string& path) const {
  const auto found = texts.find(path);
  return found != texts.end() ? quotable(found->second) : "";
}

Row Evidence::slowestCase(const char* pattern) const {
  const Pattern wanted(pattern);
  std::map<std::string, const Row*> fastestRounds;
  for (const Row& row : rows) {
    if (showsHardware(row) && wanted.isIn(row.name)) {
      const Row*& fastest = fastestRounds.try_emplace(row.name, &row).first->second;
      fastest = row.nanoseconds < fastest->nanoseconds ? &row : fastest;
    }
  }
  Row slowest;
  for (const auto& [name, row] : fastestRounds) {
    if (row->nanoseconds > knownOr(slowest.nanoseconds, 0)) {
      slowest = *row;
    }
  }
  return slowest;
}

bool Evidence::hasCase(const char* pattern) const {
  const Pattern wanted(pattern);
  const auto isIt = [&](const auto& one) { return wanted.isIn(one.name); };
  return std::any_of(rows.begin(), rows.end(), isIt) ||
         std::any_of(failures.begin(), failures.end(), isIt);
}

size_t Evidence::rowsFlagged(const char* flag) const {
  return std::count_if(rows.begin(), rows.end(), [&](const Row& row) { return row.hasFlag(flag); });
}

bool Evidence::isBusy() const {
  const size_t shared = rowsFlagged("shared");
  return shared > 0 && 10 * shared >= rows.size();
}

// The sum does not depend on the order of the rows, and nine digits survive any tool's formatting.
uint32_t Evidence::checksum() const {
  uint32_t sum = 0;
  for (const Row& row : rows) {
    std::string line =
        row.name + format(" %.9g %.9g", row.nanoseconds, std::fmax(row.bytesPerSecond, 0));
    for (const std::string& flag : row.flags) {
      line += " " + flag;
    }
    sum += crc32Of(line);
  }
  for (const FailedCase& failure : failures) {
    sum += crc32Of(failure.name);
  }
  const auto isReading = [](const std::string& path) { return path.rfind("checkup/", 0) == 0; };
  for (const auto& [path, value] : numbers) {
    sum += isReading(path) ? crc32Of(path + format(" %.9g", value)) : 0;
  }
  for (const auto& [path, value] : texts) {
    sum += isReading(path) ? crc32Of(std::string(path).append(" ").append(value)) : 0;
  }
  return sum;
}

}  // namespace perf::doctor
