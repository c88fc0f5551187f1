// Content gives the value that each 64-bit word of a buffer should hold, from the word's index. The
// host and kernels can both compute it, so no reference copy of the data is needed.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>
#include <type_traits>

namespace perf {

struct Content {
  uint64_t seed = 0;  // A seed of 0 makes every word the same.
  uint64_t mask = 0;

  // Returns a pattern that differs from word to word, and from every earlier pattern.
  static Content newPattern();

  // Returns a content that repeats `value` at its own width: a uint8_t fills each word eight times.
  template <typename Integer>
  static constexpr Content repeating(Integer value) {
    using Bits = std::make_unsigned_t<Integer>;
    return {0, uint64_t{static_cast<Bits>(value)} * (UINT64_MAX / static_cast<Bits>(UINT64_MAX))};
  }

  // Returns the content that differs from this one in every bit.
  constexpr Content inverse() const { return {seed, ~mask}; }

  // Returns the word at `index`. Multiplying by an odd step makes every word different, and one
  // multiplication is cheap enough to do inside a measured kernel.
  __host__ __device__ uint64_t word(uint64_t index) const {
    const uint64_t step = seed == 0 ? 0 : 0x9E3779B97F4A7C15;
    return ((index + seed) * step) ^ mask;
  }
};

}  // namespace perf
