// Reads the HIPPERF_HOST_ environment variables.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace hiphost {

// These end the program with exit code 2 when the value cannot be used.
[[noreturn]] void refuseSetting(const char* variable, std::string_view accepted);
size_t parseNumber(const char* variable, std::string_view text, size_t least, size_t most);
size_t numberSetting(const char* variable, size_t fallback, size_t least, size_t most);

// Empty when the variable is not set.
std::string_view textSetting(const char* variable);

std::vector<std::string> split(std::string_view text, char separator);

}  // namespace hiphost
