#include "cli/numbers.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <climits>
#include <string>

namespace perf {
namespace {

constexpr std::pair<std::string_view, size_t> sizeSuffixes[] = {
    {"", 1},       {"b", 1},       {"k", 1_KiB}, {"kb", 1_KiB}, {"kib", 1_KiB}, {"m", 1_MiB},
    {"mb", 1_MiB}, {"mib", 1_MiB}, {"g", 1_GiB}, {"gb", 1_GiB}, {"gib", 1_GiB},
};

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; end != std::string_view::npos;
       text.remove_prefix(std::min(end + 1, text.size()))) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

// Takes the digits off the front of the text.
std::optional<uint64_t> takeMagnitude(std::string_view& text) {
  const bool hexadecimal = text.substr(0, 2) == "0x" || text.substr(0, 2) == "0X";
  const int base = hexadecimal ? 16 : text.substr(0, 1) == "0" ? 8 : 10;
  uint64_t value = 0;
  const auto [end, error] =
      std::from_chars(text.begin() + (hexadecimal ? 2 : 0), text.end(), value, base);
  text.remove_prefix(end - text.begin());
  return error == std::errc() ? std::optional(value) : std::nullopt;
}

}  // namespace

std::optional<int64_t> parseInteger(std::string_view text, int64_t least, int64_t most) {
  text = trim(text);
  const bool negative = text.substr(0, 1) == "-";
  text.remove_prefix(negative || text.substr(0, 1) == "+" ? 1 : 0);
  const std::optional<uint64_t> magnitude = takeMagnitude(text);
  if (!magnitude || !text.empty() || *magnitude > INT64_MAX) {
    return std::nullopt;
  }
  const int64_t value = static_cast<int64_t>(*magnitude) * (negative ? -1 : 1);
  return value >= least && value <= most ? std::optional(value) : std::nullopt;
}

std::optional<double> parseSeconds(std::string_view text, double most) {
  text = trim(text);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  const bool usable = error == std::errc() && end == text.end() && value > 0 && value <= most;
  return usable ? std::optional(value) : std::nullopt;
}

std::optional<size_t> parseSize(std::string_view text) {
  text = trim(text);
  const std::optional<uint64_t> count = takeMagnitude(text);
  std::string suffix(trim(text));
  for (char& letter : suffix) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  for (const auto& [known, unit] : sizeSuffixes) {
    if (count && suffix == known && *count <= maxSizeBytes / unit) {
      return *count * unit;
    }
  }
  return std::nullopt;
}

std::optional<std::vector<size_t>> parseSizeList(std::string_view text) {
  std::vector<size_t> sizes;
  for (const std::string_view item : split(text, ',')) {
    const std::vector<std::string_view> ends = split(item, ':');
    const std::optional<size_t> first = parseSize(ends.front());
    const std::optional<size_t> last = parseSize(ends.back());
    if (ends.size() > 2 || !first || !last || *first == 0 || *first > *last) {
      return std::nullopt;
    }
    for (size_t bytes = *first; bytes <= *last; bytes *= 2) {
      if (std::find(sizes.begin(), sizes.end(), bytes) == sizes.end()) {
        sizes.push_back(bytes);
      }
    }
    if (sizes.size() > maxSizeCount) {
      return std::nullopt;
    }
  }
  return sizes;
}

std::optional<std::vector<CaseRange>> parseCaseList(std::string_view text) {
  std::vector<CaseRange> ranges;
  if (parseInteger(text, -1, -1)) {
    return ranges;
  }
  for (const std::string_view item : split(text, ',')) {
    const std::vector<std::string_view> ends = split(item, '-');
    const std::optional<int64_t> first = parseInteger(ends.front(), 0, INT_MAX);
    const std::optional<int64_t> last = parseInteger(ends.back(), 0, INT_MAX);
    if (ends.size() > 2 || !first || !last || *first > *last) {
      return std::nullopt;
    }
    ranges.push_back({static_cast<int>(*first), static_cast<int>(*last)});
  }
  return ranges;
}

}  // namespace perf
