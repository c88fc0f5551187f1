// Keeps secrets out of result files, by recording a value only if it is known to be harmless.
// tools/hipperf/data/harmless.json says what is known, and tools/hipperf/privacy.py explains it.
#pragma once

#include <string>
#include <vector>

namespace perf {

// Returns the value of an environment variable, or "(hidden)".
std::string shownValue(const std::string& variable, const std::string& value);

// Keeps the program and the names of all options. A program may have arguments of its own, so any
// value that does not belong to one of the harness's options may be hidden.
std::vector<std::string> shownCommandLine(const std::vector<std::string>& words);

// Returns an argument that the program does not know, for an error message. It hides what follows
// an equals sign, and a URL.
std::string shownUnknownArgument(const std::string& word);

// Keeps flags such as -O3 and -march=native, and turns -DTOKEN=abc into -DTOKEN=(hidden).
std::string shownCompilerFlags(const std::string& flags);

// Turns https://user:password@host/path?key into https://(hidden)@host/path?(hidden).
std::string withoutCredentials(std::string text);

}  // namespace perf
