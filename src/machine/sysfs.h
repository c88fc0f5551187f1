// Reads the small text files in which the kernel describes a device.
#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

namespace perf {

// Returns the number at the start of a file, or nothing if the file is absent or says "Unknown".
inline std::optional<double> numberIn(const std::filesystem::path& file, double divisor = 1) {
  double number = 0;
  return std::ifstream(file) >> number ? std::optional(number / divisor) : std::nullopt;
}

// Returns the first word of a file, or an empty text.
inline std::string wordIn(const std::filesystem::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

// Returns the name of the driver that has the device in this folder, or an empty text.
inline std::string driverOf(const std::filesystem::path& device) {
  std::error_code absent;
  return std::filesystem::read_symlink(device / "driver", absent).filename();
}

}  // namespace perf
