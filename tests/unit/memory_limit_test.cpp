// The memory limit, from the clocks and buses that real cards report.
#include "machine/memory_limit.h"

#include <gtest/gtest.h>

#include "perf/chips.h"

#include <cstdlib>

namespace perf {
namespace {

double gigabytesPerSecond(const char* architecture, int computeUnits, int megahertz, int busBits,
                          const char* name = "") {
  Hardware hardware;
  hardware.name = name;
  hardware.architecture = architecture;
  hardware.computeUnits = computeUnits;
  return memoryLimit(hardware, 1000 * megahertz, busBits) / 1e9;
}

TEST(MemoryLimit, IsWithinThreePercentOfThePublishedBandwidth) {
  constexpr struct {
    const char* card;
    const char* architecture;
    int computeUnits, megahertz, busBits;
    double published;
  } cards[] = {{"H200", "sm_90", 132, 3201, 6016, 4800},
               {"MI210", "gfx90a:sramecc+:xnack-", 104, 1600, 4096, 1638},
               {"MI300X", "gfx942:sramecc+:xnack-", 304, 1300, 8192, 5300},
               {"MI355X", "gfx950:sramecc+:xnack-", 256, 2000, 8192, 8000},
               {"RX 6800 XT", "gfx1030", 36, 1000, 256, 512},
               {"RX 7900 XTX", "gfx1100", 48, 1250, 384, 960},
               {"RX 9070 XT", "gfx1201", 32, 1258, 256, 640}};
  for (const auto& one : cards) {
    EXPECT_NEAR(gigabytesPerSecond(one.architecture, one.computeUnits, one.megahertz, one.busBits),
                one.published, 0.03 * one.published)
        << one.card;
  }
}

TEST(MemoryLimit, IsSharedEquallyByThePartitionsOfACard) {
  for (const int partitions : {2, 4, 8}) {
    EXPECT_DOUBLE_EQ(gigabytesPerSecond("gfx942", 304 / partitions, 1300, 8192),
                     5324.8 / partitions);
    EXPECT_DOUBLE_EQ(gigabytesPerSecond("gfx950", 256 / partitions, 2000, 8192),
                     8192.0 / partitions);
  }
}

TEST(MemoryLimit, OfAnIntegratedGpuIsKnownOnlyForAnMi300a) {
  Hardware hardware;
  hardware.architecture = "gfx942";
  for (const int partitions : {1, 3, 6}) {
    hardware.computeUnits = 228 / partitions;
    EXPECT_DOUBLE_EQ(memoryLimit(hardware, 1'300'000, 8192, true), 5324.8e9 / partitions);
  }
  hardware.architecture = "sm_87";
  EXPECT_EQ(memoryLimit(hardware, 1'300'000, 256, true), 0);
}

TEST(MemoryLimit, OfAMigInstanceIsKnownOnlyWithAllItsMultiprocessors) {
  EXPECT_DOUBLE_EQ(gigabytesPerSecond("sm_80", 14, 1512, 640, "NVIDIA A100 80GB PCIe MIG 1g.10gb"),
                   241.92);
  EXPECT_EQ(gigabytesPerSecond("sm_80", 14, 1215, 2560, "NVIDIA A100-SXM4-40GB MIG 1c.3g.20gb"), 0);
}

TEST(MemoryLimit, IsUnknownForOtherChipsAndForFiguresThatTheDriverLacks) {
  for (const char* chip : {"gfx1012", "gfx1036", "gfx1103", "gfx1151", "gfx1250", "host"}) {
    EXPECT_EQ(gigabytesPerSecond(chip, 20, 1000, 256), 0) << chip;
  }
  EXPECT_EQ(gigabytesPerSecond("gfx942", 80, 1300, 8192), 0);
  EXPECT_EQ(gigabytesPerSecond("gfx942", 304, 100, 8192), 0);
  EXPECT_EQ(gigabytesPerSecond("gfx1100", 48, 1250, 0), 0);
}

TEST(MemoryLimit, IsUnknownForARadeonThatMayPoseAsAnother) {
  setenv("HSA_OVERRIDE_GFX_VERSION", "11.0.0", 1);
  EXPECT_EQ(gigabytesPerSecond("gfx1100", 6, 2800, 128), 0);
  EXPECT_GT(gigabytesPerSecond("sm_90", 132, 3201, 6016), 0);
  unsetenv("HSA_OVERRIDE_GFX_VERSION");
}

TEST(Lanes, AreNotKnownForAModelWithSlowerFp64OrAnUnlistedChip) {
  EXPECT_EQ(platform::lanesOf("sm_90", "NVIDIA H200").fp64, 64);
  EXPECT_EQ(platform::lanesOf("sm_90", "NVIDIA H20").fp64, 0);
  EXPECT_EQ(platform::lanesOf("gfx942:sramecc+:xnack-", "AMD Instinct MI300X").fp32, 64);
  EXPECT_EQ(platform::lanesOf("sm_900", "A GPU").fp32, 0);
}

}  // namespace
}  // namespace perf
