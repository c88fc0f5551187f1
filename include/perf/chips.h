// Facts about GPU chips that no runtime reports.
#pragma once

#include <cstddef>
#include <string_view>

namespace perf::platform {

// "gfx90a:sramecc+:xnack-" gives "gfx90a".
inline std::string_view chipOf(std::string_view architecture) {
  return architecture.substr(0, architecture.find(':'));
}

// Transfers per cycle of the memory clock that the runtime reports, or 0 where it is not known.
// NVIDIA reports a clock at half the data rate. AMD does so for HBM2, and reports a quarter on the
// MI300 series: 1.3 GHz and 8192 bits for the MI300X's 5.3 TB/s.
inline int memoryTransfersPerClock(std::string_view architecture) {
  const std::string_view chip = chipOf(architecture);
  if (chip == "gfx942") {
    return 4;
  }
  const bool hasHbm2 = chip == "gfx900" || chip == "gfx906" || chip == "gfx908" || chip == "gfx90a";
  return hasHbm2 || chip.substr(0, 3) == "sm_" ? 2 : 0;
}

// AMD's Infinity Cache lies beyond the L2 that the runtime reports. This is the most that a chip
// comes with, or 0.
inline size_t cacheBytesBeyondL2(std::string_view architecture) {
  constexpr struct {
    std::string_view chip;
    size_t mebibytes;
  } caches[] = {{"gfx940", 256},  {"gfx941", 256}, {"gfx942", 256}, {"gfx950", 256},
                {"gfx1030", 128}, {"gfx1031", 96}, {"gfx1032", 32}, {"gfx1034", 16},
                {"gfx1100", 96},  {"gfx1101", 64}, {"gfx1102", 32}, {"gfx1200", 32},
                {"gfx1201", 64}};
  for (const auto& cache : caches) {
    if (cache.chip == chipOf(architecture)) {
      return cache.mebibytes << 20;
    }
  }
  return 0;
}

}  // namespace perf::platform
