// Reads the HIPPERF_HOST_ environment variables. docs/host-platform.md has those for users.
// These serve the tests:
//
//   HIPPERF_HOST_PEERS           Only devices with a lower number can be reached by peer access.
//   HIPPERF_HOST_FOREIGN_DEVICE  This device stands for a GPU that the program was not built for.
//                                As on ROCm, a launch on it or on any later device fails.
//   HIPPERF_HOST_TAKEN_DEVICE    Another process has this device to itself, so selecting it fails.
//   HIPPERF_HOST_ROOT            A folder with made-up sys and proc trees, for the doctor to read.
//                                Device 0 has the PCI address ffff:00:00.0.
//   HIPPERF_HOST_AUDIT           See audit.h.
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
