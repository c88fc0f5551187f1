// Formatting, and messages beside the result lines.
#pragma once

#include <cstdarg>
#include <string>

namespace perf {

// These format as printf and vprintf do.
std::string format(const char* pattern, ...) __attribute__((format(printf, 1, 2)));
std::string formatList(const char* pattern, va_list arguments);

// Writes a size in the largest unit that divides it, as in 4MiB or 4097B.
std::string formatBytes(size_t bytes);

// These print a line on stderr.
void printNote(const std::string& text);
void printWarning(const std::string& text);

}  // namespace perf
