#include "settings.h"

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>

namespace hiphost {

void refuseSetting(const char* variable, std::string_view accepted) {
  std::fprintf(stderr, "error: %s='%s': expected %s\n", variable, std::getenv(variable),
               std::string(accepted).c_str());
  std::fflush(nullptr);
  std::_Exit(2);
}

size_t parseNumber(const char* variable, std::string_view text, size_t least, size_t most) {
  size_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < least || value > most) {
    refuseSetting(variable,
                  "a number from " + std::to_string(least) + " to " + std::to_string(most));
  }
  return value;
}

size_t numberSetting(const char* variable, size_t fallback, size_t least, size_t most) {
  const std::string_view text = textSetting(variable);
  return text.empty() ? fallback : parseNumber(variable, text, least, most);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream{std::string(text)};
  for (std::string part; std::getline(stream, part, separator);) {
    parts.push_back(part);
  }
  return parts;
}

std::string_view textSetting(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? "" : text;
}

}  // namespace hiphost
