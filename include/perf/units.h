// Literals for byte counts, such as 4_KiB, and rounding of such counts.
#pragma once

#include <cstddef>

constexpr size_t operator""_KiB(unsigned long long count) { return count << 10; }
constexpr size_t operator""_MiB(unsigned long long count) { return count << 20; }
constexpr size_t operator""_GiB(unsigned long long count) { return count << 30; }

namespace perf {

constexpr size_t divideRoundingUp(size_t value, size_t divisor) {
  return (value + divisor - 1) / divisor;
}
constexpr size_t roundUp(size_t value, size_t multiple) {
  return divideRoundingUp(value, multiple) * multiple;
}

}  // namespace perf
