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
// NVIDIA reports a clock at half the data rate. AMD reports a half for HBM2, a quarter for HBM3 and
// a sixteenth for GDDR6. So an MI355X's 2000 MHz and 8192 bits give 8192 GB/s.
//
// AMD's factors are those that its Metrix profiler applies to the same figures (device_info.py in
// AMDResearch/intellikit), and its PAL library has the same 16 (MemoryOpsPerClockTable). No run on
// an AMD GPU has confirmed them. Linux kernels from before July 2024 report a wrong bus width on
// some Radeon boards, which makes the limit wrong too.
inline int memoryTransfersPerClock(std::string_view architecture) {
  constexpr struct {
    std::string_view chip;
    int transfers;
  } memories[] = {{"gfx900", 2},   {"gfx906", 2},   {"gfx908", 2},   {"gfx90a", 2},
                  {"gfx942", 4},   {"gfx950", 4},   {"gfx1030", 16}, {"gfx1031", 16},
                  {"gfx1032", 16}, {"gfx1034", 16}, {"gfx1100", 16}, {"gfx1101", 16},
                  {"gfx1102", 16}, {"gfx1200", 16}, {"gfx1201", 16}};
  for (const auto& memory : memories) {
    if (memory.chip == chipOf(architecture)) {
      return memory.transfers;
    }
  }
  return architecture.substr(0, 3) == "sm_" ? 2 : 0;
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

// The plain fused multiply-adds that one compute unit does in a cycle, or 0 where it is not known.
// On RDNA the unit is a workgroup processor, which is what the runtime counts.
struct Lanes {
  int fp32 = 0;
  int fp64 = 0;
};

// The figures are the vendors'. Only those of sm_90 have been confirmed by a run.
inline Lanes lanesOf(std::string_view architecture, std::string_view name) {
  constexpr struct {
    std::string_view chip;
    Lanes lanes;
  } chips[] = {
      {"sm_60", {64, 32}},   {"sm_61", {128, 4}},   {"sm_70", {64, 32}},   {"sm_75", {64, 2}},
      {"sm_80", {64, 32}},   {"sm_86", {128, 2}},   {"sm_89", {128, 2}},   {"sm_90", {128, 64}},
      {"sm_100", {128, 64}}, {"sm_103", {128, 0}},  {"sm_120", {128, 2}},  {"gfx900", {64, 0}},
      {"gfx906", {64, 0}},   {"gfx908", {64, 32}},  {"gfx90a", {64, 64}},  {"gfx942", {64, 64}},
      {"gfx950", {64, 64}},  {"gfx1030", {128, 0}}, {"gfx1100", {128, 0}}, {"gfx1101", {128, 0}},
      {"gfx1102", {128, 0}}, {"gfx1200", {128, 0}}, {"gfx1201", {128, 0}}};
  // These models of the same chips were sold with slower FP64.
  const auto has = [&](const char* model) { return name.find(model) != std::string_view::npos; };
  const bool isCut = has("H800") || (has(" H20") && !has(" H200")) || has("MI308");
  for (const auto& [chip, lanes] : chips) {
    if (chip == chipOf(architecture)) {
      return {lanes.fp32, isCut ? 0 : lanes.fp64};
    }
  }
  return {};
}

}  // namespace perf::platform
