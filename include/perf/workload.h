// How much work a case does. A GPU gets the full amount, and the host platform and --smoke less.
#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

#include "perf/capabilities.h"
#include "perf/options.h"

namespace perf {

// Returns `onGpu` on a GPU, and `onCpu` on the host platform. That platform runs kernels one thread
// at a time, so it would take minutes over a GPU's work.
template <typename Amount>
constexpr Amount gpuOrCpu(Amount onGpu, std::common_type_t<Amount> onCpu) {
  return platform::isGpu ? onGpu : onCpu;
}

// Returns `inSmokeTest` under --smoke, and `otherwise` in any other run. Use it for an amount that
// the harness cannot reduce by itself, such as the side of an image.
template <typename Amount>
Amount smokeOr(std::common_type_t<Amount> inSmokeTest, Amount otherwise) {
  return options().smoke ? inSmokeTest : otherwise;
}

// Returns `count`, or at most 2 under --smoke. Use it for a loop that repeats one thing, so that
// the self-test makes a first turn and one later turn.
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
