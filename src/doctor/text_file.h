// Reads the files that users give to --judge and --limits.
#pragma once

#include <stdexcept>
#include <string>

namespace perf::doctor {

// Says what is wrong with a file. Whoever catches it adds the file's name.
struct BadFile : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Returns the text in UTF-8, without a byte order mark. The file may also be in UTF-16, which
// PowerShell writes. Throws BadFile.
std::string readTextFile(const std::string& path, size_t mostBytes);

// Turns line breaks and the start of escape sequences, which a file's text may hold, into spaces.
std::string oneLine(std::string text);

}  // namespace perf::doctor
