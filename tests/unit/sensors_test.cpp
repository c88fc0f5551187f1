// The GPU's sensors, on a mock of NVML and on a tree that stands in for /sys.
#include "machine/sensors.h"

#include <dlfcn.h>

#include <cstring>
#include <fstream>
#include <map>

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
  const ErrorCounts errors = sensors->errorCounts().value_or(ErrorCounts{});
  EXPECT_EQ(std::pair(errors.corrected, errors.uncorrected), std::pair(5.0, 1.0));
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
  void writeMetrics(char minor, const std::map<size_t, uint32_t>& fields, size_t bytes = 120) {
    std::string table = {120, 0, 1, minor};
    table.resize(120);
    for (const auto& [offset, value] : fields) {
      std::memcpy(&table[offset], &value, sizeof(value));
    }
    write(device / "gpu_metrics", table.substr(0, bytes));
  }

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
  EXPECT_EQ(throttling(0, 1 << 4, 95), "its temperature");
  EXPECT_EQ(throttling(1, 0, 60), "its power cap");
  runAt(1500, 40);
  EXPECT_EQ(throttling(1, 0, 60), "");
  runAt(1900, 295);
  EXPECT_EQ(throttling(1, 1 << 4, 95), "");
}

TEST_F(Amdgpu, IgnoresAnUnknownOrShortTable) {
  const auto sensors = open();
  writeMetrics(4, {{116, 1}});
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

}  // namespace
}  // namespace perf
