// How much work a case does. A GPU gets the full amount, and the host platform and --smoke less.
#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

#include "perf/capabilities.h"
#include "perf/options.h"

namespace perf {

// The host platform runs kernels one thread at a time, so it would take minutes over a GPU's work.
template <typename Amount>
constexpr Amount gpuOrCpu(Amount onGpu, std::common_type_t<Amount> onCpu) {
  return platform::isGpu ? onGpu : onCpu;
}

// For an amount that the harness cannot reduce by itself, such as the side of an image.
template <typename Amount>
Amount smokeOr(std::common_type_t<Amount> inSmokeTest, Amount otherwise) {
  return options().smoke ? inSmokeTest : otherwise;
}

// For the count of a loop that repeats one thing. --smoke makes two turns: a first and a later one.
template <typename Count>
Count repeats(Count count) {
  return smokeOr(std::min<Count>(count, 2), count);
}

// Returns `firstBytes`, twice that, and so on up to `lastBytes`.
inline std::vector<size_t> doubling(size_t firstBytes, size_t lastBytes) {
  std::vector<size_t> sizes;
  for (size_t bytes = firstBytes; bytes <= lastBytes; bytes *= 2) {
    sizes.push_back(bytes);
  }
  return sizes;
}

}  // namespace perf
