// Decodes amdgpu's file gpu_metrics, a binary table whose layout differs in each revision.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

namespace perf {

// The firmware counts its cycles, and those in which each limit held.
struct LimitCycles {
  uint32_t all, processorHot, power, socketHot, regulatorHot, memoryHot;
};

// What the revision lacks is empty, and so is everything if the table is unknown or cut short.
struct AmdgpuMetrics {
  std::optional<double> hotspotCelsius;
  std::optional<double> memoryCelsius;
  std::optional<uint64_t> limitBits;  // one for each limit that holds at this moment
  std::optional<LimitCycles> cycles;
  std::vector<uint64_t> xgmiLinks;  // 1 is up, 0 is down, and a link with any other value is unused
};

AmdgpuMetrics readAmdgpuMetrics(const std::filesystem::path& file);

}  // namespace perf
