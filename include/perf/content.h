// What memory should hold, as a function of the position, for the host and for kernels.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>
#include <type_traits>

namespace perf {

struct Content {
  uint64_t seed = 0;  // 0 for a content that is the same in every word
  uint64_t mask = 0;

  // A pattern that differs from word to word, and from every earlier pattern.
  static Content newPattern();

  // The integer's own width decides how often it fits in a word.
  template <typename Integer>
  static constexpr Content repeating(Integer value) {
    using Bits = std::make_unsigned_t<Integer>;
    return {0, uint64_t{static_cast<Bits>(value)} * (UINT64_MAX / static_cast<Bits>(UINT64_MAX))};
  }

  // Differs in every bit.
  constexpr Content inverse() const { return {seed, ~mask}; }

  // An odd step makes every word different, and one product is cheap enough for a measured kernel.
  __host__ __device__ uint64_t word(uint64_t index) const {
    const uint64_t step = seed == 0 ? 0 : 0x9E3779B97F4A7C15;
    return ((index + seed) * step) ^ mask;
  }
};

}  // namespace perf
