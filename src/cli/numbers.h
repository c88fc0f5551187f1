// Parsers of option values. Each returns nothing unless it can read the whole text.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "perf/options.h"

namespace perf {

constexpr size_t maxSizeBytes = 1024_GiB;
constexpr size_t maxSizeCount = 4096;

// Reads a decimal integer, a hexadecimal one with 0x, or an octal one with a leading zero.
std::optional<int64_t> parseInteger(std::string_view text, int64_t least, int64_t most);
std::optional<double> parseSeconds(std::string_view text, double most);

// Reads a size of up to maxSizeBytes: an integer with an optional k, m or g (powers of 1024), and
// an optional B or iB.
std::optional<size_t> parseSize(std::string_view text);
// Reads sizes above zero and doubling ranges, as in "4097,1M,1:1G". A repeated size is kept once.
std::optional<std::vector<size_t>> parseSizeList(std::string_view text);

// Reads case numbers and ranges, as in "0-3,9". "-1" gives no ranges, which stands for all cases.
std::optional<std::vector<CaseRange>> parseCaseList(std::string_view text);

}  // namespace perf
