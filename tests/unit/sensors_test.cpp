// The GPU's sensors, on a mock of NVML and on a tree that stands in for /sys.
#include "machine/sensors.h"

#include <dlfcn.h>

#include <cstring>
#include <fstream>
#include <map>

#include "measure/disturbances.h"
#include "support.h"

namespace perf {
namespace {

namespace fs = std::filesystem;

constexpr const char* address = "0000:1b:00.0";

using Readings = std::vector<std::optional<double>>;
Readings readingsOf(Sensors& sensors) {
  const GpuState state = sensors.state();
  return {state.coreMegahertz, state.maxCoreMegahertz, state.memoryMegahertz, state.celsius,
          state.watts,         state.powerCapWatts,    sensors.busyPercent(), sensors.processes()};
}

Readings countsOf(Sensors& sensors) {
  const GpuCounts counts = sensors.counts();
  return {counts.correctedErrors, counts.uncorrectedErrors, counts.deferredErrors,
          counts.pcieReplays};
}
Readings linksOf(Sensors& sensors) {
  const GpuCounts counts = sensors.counts();
  return {counts.peerLinksUp, counts.peerLinksDown, counts.peerLinkErrors,
          counts.peerLinkRecoveries};
}
Readings retirementOf(Sensors& sensors) {
  const GpuCondition condition = sensors.condition();
  return {condition.retiredMemory, condition.retirementPending, condition.retirementFailed};
}
constexpr auto none = std::nullopt;

template <typename Type>
Type& mock(const char* variable) {
  return *static_cast<Type*>(dlsym(dlopen(MOCK_NVML, RTLD_LAZY), variable));
}

TEST(Nvml, IsAbsentWithoutTheLibraryItsFunctionsOrTheDevice) {
  EXPECT_EQ(openNvml(address, "/absent/libnvidia-ml.so.1"), nullptr);
  EXPECT_EQ(openNvml(address, "libm.so.6"), nullptr);
  EXPECT_EQ(openNvml("0000:1c:00.0", MOCK_NVML), nullptr);
}

TEST(Nvml, AttachesTheGpusOnlyIfItMust) {
  for (const bool must : {true, false}) {
    mock<bool>("mockNeedsAttaching") = must;
    EXPECT_NE(openNvml(address, MOCK_NVML), nullptr);
    EXPECT_EQ(mock<unsigned>("mockInitFlags"), must ? 0 : 2);
  }
}

TEST(Nvml, ReadsWhatTheDriverOffers) {
  mock<unsigned>("mockCoreMegahertz") = 1980;
  EXPECT_EQ(readingsOf(*openNvml(address, MOCK_NVML)),
            (Readings{1980, 2000, 3201, 41, std::nullopt, 700.5, 87, 2}));
}

TEST(Nvml, ReadsWhatTheDoctorNeeds) {
  const std::unique_ptr<Sensors> sensors = openNvml(address, MOCK_NVML);
  EXPECT_EQ(sensors->identity().uuid, "GPU-1234");
  EXPECT_EQ(sensors->identity().driverRelease, "580.95.05");
  EXPECT_EQ(sensors->defaultPowerCapWatts(), 750);
  EXPECT_EQ(countsOf(*sensors), (Readings{5, 1, none, 17}));
  EXPECT_EQ(sensors->condition().lifetimeCorrectedErrors, 105);
  EXPECT_EQ(sensors->condition().lifetimeUncorrectedErrors, 101);
}

using Fields = std::map<std::pair<unsigned, unsigned>, uint32_t>;
std::unique_ptr<Sensors> nvmlWith(const Fields& fields) {
  mock<Fields>("mockFields") = fields;
  return openNvml(address, MOCK_NVML);
}

TEST(Nvml, ReadsRemappedRowsOrElseRetiredPagesAndTheRecoveryAction) {
  EXPECT_EQ(retirementOf(*nvmlWith({})), (Readings{6, 0, 1}));
  mock<bool>("mockRemapsRows") = false;
  EXPECT_EQ(retirementOf(*nvmlWith({})), Readings(3));
  EXPECT_EQ(retirementOf(*nvmlWith({{{29, 0}, 2}, {{30, 0}, 1}, {{31, 0}, 1}})),
            (Readings{3, 1, none}));
  mock<bool>("mockRemapsRows") = true;
  EXPECT_EQ(nvmlWith({})->condition().recoveryAction, none);
  EXPECT_EQ(nvmlWith({{{230, 0}, 2}})->condition().recoveryAction, 2);
}

TEST(Nvml, CountsTheLinksOfEachGenerationAndTheErrorsOfThoseThatAreUp) {
  EXPECT_EQ(linksOf(*nvmlWith({})), Readings(4));
  EXPECT_EQ(linksOf(*nvmlWith({{{91, 0}, 1}, {{165, 0}, 0}})), (Readings{0, 1, none, none}));
  EXPECT_EQ(linksOf(*nvmlWith({{{91, 0}, 3}, {{38, 0}, 4}, {{52, 0}, 1}, {{59, 0}, 2}})),
            (Readings{1, 1, 5, 2}));
  // Link 0 is active, link 1 sleeps, and link 2 is down.
  Fields fields = {{{91, 0}, 3}, {{165, 0}, 1}, {{165, 1}, 2}, {{165, 2}, 0}};
  fields.insert({{{161, 0}, 1}, {{163, 1}, 2}, {{163, 2}, 40}, {{162, 1}, 7}});
  EXPECT_EQ(linksOf(*nvmlWith(fields)), (Readings{2, 1, 3, 7}));
}

TEST(Nvml, GivesAMigInstanceItsOwnUuidAndProcesses) {
  const std::unique_ptr<Sensors> instance = openNvml(address, MOCK_NVML, "MIG-56");
  EXPECT_EQ(instance->identity().uuid, "MIG-56");
  EXPECT_EQ(instance->processes(), 1);
  EXPECT_EQ(instance->state().celsius, 41);
  EXPECT_EQ(openNvml(address, MOCK_NVML, "MIG-78")->identity().uuid, "GPU-1234");
}

TEST(Nvml, NamesOnlyWhatReallyHoldsTheClockDown) {
  const auto throttling = [](unsigned long long reasons, unsigned megahertz) {
    mock<unsigned long long>("mockReasons") = reasons;
    mock<unsigned>("mockCoreMegahertz") = megahertz;
    return openNvml(address, MOCK_NVML)->throttling();
  };
  EXPECT_EQ(throttling(0x1 | 0x2 | 0x10 | 0x100, 345), "");
  EXPECT_EQ(throttling(0x1 | 0x4, 345), "");
  EXPECT_EQ(throttling(0x4, 1800), "");
  EXPECT_EQ(throttling(0x4, 1799), "its power cap");
  EXPECT_EQ(throttling(0x8, 1980), "a hardware slowdown");
  EXPECT_EQ(throttling(0x20, 1980), "its temperature");
  EXPECT_EQ(throttling(0x8 | 0x40, 1980), "its temperature");
  EXPECT_EQ(throttling(0x8 | 0x80, 1980), "its power supply's brake");
  EXPECT_EQ(throttling(0x200, 1500), byPolicy);
  EXPECT_EQ(throttling(0x400, 1500), byPolicy);
  EXPECT_EQ(throttling(0x400, 1980), "");
  mock<unsigned long long>("mockReasonsOnce") = 0x8;
  EXPECT_EQ(throttling(0, 1980), "");
}

class Amdgpu : public InAFolder {
 protected:
  std::unique_ptr<Sensors> open(const char* driver = "amdgpu") {
    fs::create_directories(folder / device);
    fs::create_symlink(fs::path("../drivers") / driver, folder / device / "driver");
    return openAmdgpuFiles(address, folder);
  }
  void write(const fs::path& file, const std::string& text) {
    fs::create_directories((folder / file).parent_path());
    std::ofstream(folder / file) << text << '\n';
  }
  void runAt(int megahertz, int watts) {
    write(device / "pp_dpm_sclk", "S: 95Mhz\n0: 500Mhz *\n1: 2000Mhz ");
    write(monitor / "freq1_input", std::to_string(megahertz) + "000000");
    write(monitor / "power1_average", std::to_string(watts) + "000000");
    write(monitor / "power1_cap", "300000000");
  }
  // Writes a table of revision 1.`minor`, with these values at these offsets.
  void writeMetrics(char minor, const std::map<size_t, uint32_t>& fields, size_t bytes = 300) {
    std::string table = {120, 0, 1, minor};
    table.resize(300);
    for (const auto& [offset, value] : fields) {
      std::memcpy(&table[offset], &value, sizeof(value));
    }
    write(device / "gpu_metrics", table.substr(0, bytes));
  }

  // Writes a table of revision 1.9. Each attribute has an ID, a type and values.
  struct Attribute {
    uint64_t id, type;
    std::vector<uint64_t> values;
  };
  void writeAttributes(const std::vector<Attribute>& attributes, size_t cutBytes = 0) {
    std::string table = {0, 0, 1, 9};
    const auto append = [&](uint64_t value, size_t bytes) {
      table.append(reinterpret_cast<const char*>(&value), bytes);
    };
    append(attributes.size(), 4);
    for (const auto& [id, type, values] : attributes) {
      append(3 << 24 | type << 20 | id << 10 | values.size(), 8);
      for (const uint64_t value : values) {
        append(value, size_t{1} << (type / 2));
      }
    }
    std::ofstream(folder / device / "gpu_metrics") << table.substr(0, table.size() - cutBytes);
  }
  void addKfdNode(int id, int place, const std::string& properties = "") {
    const fs::path node = kfd / "topology/nodes" / std::to_string(id);
    write(node / "properties", properties + " domain 0 location_id " + std::to_string(place));
    write(node / "gpu_id", std::to_string(id));
  }

  static constexpr int ownPlace = 0x1b00;
  const fs::path device = fs::path("sys/bus/pci/devices") / address;
  const fs::path monitor = device / "hwmon/hwmon3";
  const fs::path kfd = "sys/class/kfd/kfd";
};

TEST_F(Amdgpu, IsAbsentWithoutTheDeviceOrItsDriver) {
  EXPECT_EQ(openAmdgpuFiles(address, folder), nullptr);
  EXPECT_EQ(open("nvidia"), nullptr);
}

TEST_F(Amdgpu, HasNoReadingWhereAFileIsMissingOrEmpty) {
  write(monitor / "freq1_input", "");
  const auto sensors = open();
  EXPECT_EQ(readingsOf(*sensors), Readings(8));
  EXPECT_EQ(sensors->throttling(), "");
}

TEST_F(Amdgpu, ReadsItsOwnGpuAndCountsTheProcessesWithAQueueOnIt) {
  runAt(1700, 250);
  write(monitor / "freq2_input", "1600000000");
  write(monitor / "temp1_input", "45500");
  write(device / "gpu_busy_percent", "99");
  for (const std::string domain : {"0", "1"}) {
    const fs::path node = kfd / "topology/nodes" / domain;
    write(node / "properties", "hive_id 18446744073709551615\nlocation_id 6912\ndomain " + domain);
    write(node / "gpu_id", "700" + domain);
  }
  write(kfd / "proc/10/queues/0/gpuid", "7000");
  write(kfd / "proc/10/queues/1/gpuid", "7000");
  write(kfd / "proc/11/queues/0/gpuid", "7001");
  write(kfd / "proc/12/queues/0/gpuid", "7000");
  write(kfd / "proc/13/vram_7000", "0");
  EXPECT_EQ(readingsOf(*open()), (Readings{1700, 2000, 1600, 45.5, 250, 300, 99, 2}));
}

TEST_F(Amdgpu, BelievesAStatusBitOnlyIfTheReadingsAgree) {
  runAt(1500, 295);
  const auto sensors = open();
  const auto throttling = [&](uint32_t power, uint32_t temperatures, uint32_t hotspotCelsius) {
    writeMetrics(3, {{6, hotspotCelsius}, {112, power}, {116, temperatures}});
    return sensors->throttling();
  };
  EXPECT_EQ(throttling(0, 0, 95), "");
  EXPECT_EQ(throttling(~0U, ~0U, 95), "");
  EXPECT_EQ(throttling(0, 1 << 2, 60), "its temperature");
  EXPECT_EQ(throttling(0, 1 << 4, 60), "");
  EXPECT_EQ(throttling(0, 1 << 4, 95), "");
  EXPECT_EQ(throttling(0, 1 << 4, 109), "its temperature");
  write(monitor / "temp2_crit", "95000");
  EXPECT_EQ(throttling(0, 1 << 4, 95), "its temperature");
  EXPECT_EQ(throttling(1, 0, 60), "its power cap");
  runAt(1500, 40);
  EXPECT_EQ(throttling(1, 0, 60), "");
  runAt(1900, 295);
  EXPECT_EQ(throttling(1, 1 << 4, 95), "");
}

TEST_F(Amdgpu, IgnoresAnUnknownOrShortTable) {
  const auto sensors = open();
  writeMetrics(2, {{116, 1}});
  EXPECT_EQ(sensors->throttling(), "");
  writeMetrics(3, {{116, 1}}, 117);
  EXPECT_EQ(sensors->throttling(), "");
}

TEST_F(Amdgpu, CountersAnswerForTheTimeSinceTheLastCall) {
  runAt(1500, 295);
  writeMetrics(6, {{32, ~0U - 99}, {44, 500}});
  const auto sensors = open();
  writeMetrics(6, {{32, 900}, {44, 550}});
  EXPECT_EQ(sensors->throttling(), "");
  writeMetrics(6, {{32, 1900}, {44, 1000}});
  EXPECT_EQ(sensors->throttling(), "its temperature");
  EXPECT_EQ(sensors->throttling(), "");
  writeMetrics(7, {{40, 2900}, {48, 800}, {52, 1000}});
  EXPECT_EQ(sensors->throttling(), "its power cap");
  writeMetrics(8, {{40, 3900}, {48, 800}, {52, 1500}});
  EXPECT_EQ(sensors->throttling(), "its temperature");
}

TEST_F(Amdgpu, Revision5HasOnlyTemperaturesToCompareWithTheirLimits) {
  runAt(2000, 100);
  const auto sensors = open();
  writeMetrics(5, {{4, 80 | 70 << 16}});
  EXPECT_FALSE(sensors->knowsThrottling());
  write(monitor / "temp2_crit", "100000");
  write(monitor / "temp3_crit", "90000");
  EXPECT_TRUE(sensors->knowsThrottling());
  EXPECT_EQ(sensors->throttling(), "");
  for (const uint32_t temperatures : {99 | 70 << 16, 80 | 90 << 16}) {
    writeMetrics(5, {{4, temperatures}});
    EXPECT_EQ(sensors->throttling(), "its temperature");
  }
}

TEST_F(Amdgpu, Revision9IsAListOfAttributesThatMayEndAnywhere) {
  const auto sensors = open();
  const auto table = [](uint64_t all, uint64_t memoryHot) {
    return std::vector<Attribute>{{0, 2, {45}},  {7, 6, {1}},  {31, 2, {1, 0, 0xffff, 1, 2}},
                                  {9, 4, {all}}, {10, 4, {0}}, {11, 4, {0}},
                                  {12, 4, {0}},  {13, 4, {0}}, {14, 6, {memoryHot}}};
  };
  writeAttributes(table(1000, 300));
  EXPECT_EQ(sensors->throttling(), "");
  writeAttributes(table(2000, 800));
  EXPECT_EQ(sensors->throttling(), "its temperature");
  EXPECT_EQ(linksOf(*sensors), (Readings{2, 1, none, none}));
  for (size_t cutBytes = 1; cutBytes < 128; ++cutBytes) {
    writeAttributes(table(3000, 800), cutBytes);
    EXPECT_FALSE(sensors->knowsThrottling()) << cutBytes;
  }
}

TEST_F(Amdgpu, CountsTheErrorsOfEachBlockOnceUnderEitherName) {
  const auto sensors = open();
  EXPECT_EQ(countsOf(*sensors), Readings(4));
  write(device / "ras/aca_umc", "ue: 0\nce: 1\nde: 3");
  write(device / "ras/umc_err_count", "ue: 0\nce: 1\nde: 3");
  write(device / "ras/aca_gfx", "Query currently inaccessible");
  write(device / "ras/sdma_err_count", "ue: 1\nce: 10");
  write(device / "ras/aca_mmhub", "ue: 2\nce: 100\nde: 0");
  write(device / "ras/aca_xgmi_wafl", "ue: 4\nce: 9\nde: 0");
  write(device / "pcie_replay_count", "5");
  writeMetrics(7, {{264, 1}, {268, 1 | 1 << 16}, {272, ~0U}, {276, ~0U}});
  EXPECT_EQ(countsOf(*sensors), (Readings{111, 7, 3, 5}));
  EXPECT_EQ(linksOf(*sensors), (Readings{3, 1, 9, none}));
}

TEST_F(Amdgpu, ReadsTheBadPages) {
  const auto sensors = open();
  EXPECT_EQ(retirementOf(*sensors), Readings(3));
  const auto retirement = [&](const std::string& states) {
    std::string lines;
    for (const char state : states) {
      lines += std::string("0x0000F001 : 0x00001000 : ") + state + "\n";
    }
    write(device / "ras/gpu_vram_bad_pages", lines);
    return retirementOf(*sensors);
  };
  EXPECT_EQ(retirement(""), (Readings{0, 0, 0}));
  EXPECT_EQ(retirement("RRP"), (Readings{3, 1, 0}));
  EXPECT_EQ(retirement("FR"), (Readings{2, 0, 1}));
}

TEST_F(Amdgpu, CountsTheCardsOfItsModelThatAreNotInItsHive) {
  addKfdNode(1, ownPlace, "device_id 5 hive_id 77");
  addKfdNode(2, 0x2b00, "device_id 5 hive_id 77");
  addKfdNode(3, 0x3b00, "device_id 6 hive_id 0");
  EXPECT_EQ(open()->condition().peersOverPcie, 0);
  addKfdNode(1, ownPlace, "device_id 5 hive_id 0");
  addKfdNode(4, ownPlace + 1, "device_id 5 hive_id 0");
  EXPECT_EQ(openAmdgpuFiles(address, folder)->condition().peersOverPcie, 1);
}

TEST_F(Amdgpu, APartitionHasItsCardsSensorsButNotItsLoadOrUuid) {
  runAt(1700, 250);
  write(device / "unique_id", "12");
  write(device / "gpu_busy_percent", "99");
  write(device / "current_compute_partition", "CPX");
  addKfdNode(1, ownPlace);
  addKfdNode(2, ownPlace + 3);
  write(kfd / "proc/10/queues/0/gpuid", "2");
  EXPECT_EQ(readingsOf(*open()), (Readings{1700, 2000, none, none, 250, 300, none, 0}));
  const auto partition = openAmdgpuFiles("0000:1b:00.3", folder);
  ASSERT_NE(partition, nullptr);
  EXPECT_EQ(readingsOf(*partition), (Readings{1700, 2000, none, none, 250, 300, none, 1}));
  EXPECT_EQ(partition->identity().uuid, "");
}

class Watch : public Amdgpu {
 protected:
  DisturbanceWatch& start(bool isCheckup) {
    open();
    setenv("HIPPERF_HOST_ROOT", folder.c_str(), 1);
    Context context;
    context.device.pciAddress = address;
    DisturbanceWatch& watch = watch_.emplace(context, isCheckup);
    unsetenv("HIPPERF_HOST_ROOT");
    return watch;
  }

 private:
  std::optional<DisturbanceWatch> watch_;
};

TEST_F(Watch, DoesNotTakeTheLoadOfIdleQueuesForAnotherUser) {
  addKfdNode(1, ownPlace, "gfx_target_version 110000");
  write(kfd / "proc/10/queues/0/gpuid", "1");
  DisturbanceWatch& watch = start(false);
  write(kfd / "proc/11/queues/0/gpuid", "1");
  write(device / "gpu_busy_percent", "100");
  EXPECT_TRUE(watch.flagsSinceLastCheck().empty());
}

TEST_F(Watch, FlagsNothingForTheDoctorsPowerCapAndRemembersAPassingHeat) {
  runAt(1500, 295);
  DisturbanceWatch& watch = start(true);
  writeMetrics(3, {{116, 1}});
  EXPECT_EQ(watch.sample().watts, 295);
  writeMetrics(3, {{112, 1}});
  EXPECT_TRUE(watch.flagsSinceLastCheck().empty());
  CheckupReadings readings;
  watch.addReadings(readings);
  EXPECT_EQ(readings.throttledBy, "its temperature");
}

}  // namespace
}  // namespace perf
