// What is read from /sys and /proc, on trees that stand in for them.
#include <fstream>

#include "machine/control_groups.h"
#include "machine/pci_link.h"
#include "perf/units.h"
#include "support.h"

namespace perf {
namespace {

namespace fs = std::filesystem;

class Sysfs : public InAFolder {
 protected:
  // Below the hop added before, as in sysfs.
  void addHop(const char* address, const char* maxSpeed, int lanes, int maxLanes = 16) {
    hops /= address;
    const fs::path hop = folder / "devices/pci0000:00" / hops;
    fs::create_directories(hop);
    fs::create_directory_symlink(hop, folder / address);
    std::ofstream(hop / "max_link_speed") << maxSpeed << '\n';
    std::ofstream(hop / "current_link_speed") << "2.5 GT/s PCIe\n";
    std::ofstream(hop / "current_link_width") << lanes << '\n';
    std::ofstream(hop / "max_link_width") << maxLanes << '\n';
  }
  std::vector<double> linkOf(const char* address) const {
    const PciLink link = readPciLink(address, folder);
    return {link.gigatransfersPerSecond, 1.0 * link.lanes, 1.0 * link.maxLanes};
  }

  fs::path hops;
};

TEST_F(Sysfs, AnIdleLinkCountsAtItsFullSpeed) {
  addHop("0000:00:01.0", "32.0 GT/s PCIe", 16);
  addHop("0000:01:00.0", "32.0 GT/s PCIe", 16);
  EXPECT_EQ(linkOf("0000:01:00.0"), (std::vector<double>{32, 16, 16}));
}

TEST_F(Sysfs, TheSlowestAndTheNarrowestHopDecide) {
  addHop("0000:00:01.0", "8 GT/s", 16);
  addHop("0000:01:00.0", "32.0 GT/s PCIe", 4, 8);
  addHop("0000:02:00.0", "16.0 GT/s PCIe", 16);
  EXPECT_EQ(linkOf("0000:02:00.0"), (std::vector<double>{8, 4, 16}));
}

TEST_F(Sysfs, AnAmdCardIsAsWideAsTheSwitchOnIt) {
  const auto madeBy = [&](const char* address, const char* vendor) {
    std::ofstream(folder / address / "vendor") << vendor << '\n';
  };
  addHop("0000:00:01.0", "16.0 GT/s PCIe", 4, 4);
  addHop("0000:01:00.0", "16.0 GT/s PCIe", 4, 8);
  addHop("0000:02:00.0", "16.0 GT/s PCIe", 16);
  addHop("0000:03:00.0", "16.0 GT/s PCIe", 16);
  madeBy("0000:00:01.0", "0x1022");
  for (const char* address : {"0000:01:00.0", "0000:02:00.0", "0000:03:00.0"}) {
    madeBy(address, "0x1002");
  }
  EXPECT_EQ(linkOf("0000:03:00.0"), (std::vector<double>{16, 4, 8}));
}

TEST_F(Sysfs, AnUnknownOrAbsentLinkIsZero) {
  addHop("0000:00:01.0", "32.0 GT/s PCIe", 16);
  addHop("0000:01:00.0", "Unknown", 16);
  addHop("0000:02:00.0", "16.0 GT/s PCIe", 63);
  for (const char* address : {"0000:01:00.0", "0000:02:00.0", "0000:03:00.0", ""}) {
    EXPECT_EQ(linkOf(address), (std::vector<double>{0, 0, 0})) << address;
  }
}

TEST_F(Sysfs, APartitionOfAnAmdCardHasTheCardsLinkButAVirtualFunctionKeepsItsAddress) {
  addHop("0000:01:00.0", "32.0 GT/s PCIe", 16);
  EXPECT_EQ(cardAddressOf("0000:01:00.2", folder), "0000:01:00.2");
  fs::create_symlink("../amdgpu", folder / "0000:01:00.0/driver");
  EXPECT_EQ(linkOf("0000:01:00.2"), (std::vector<double>{32, 16, 16}));
  fs::create_directory(folder / "0000:01:00.2");
  fs::create_symlink("../amdgpu", folder / "0000:01:00.2/driver");
  EXPECT_EQ(cardAddressOf("0000:01:00.2", folder), "0000:01:00.2");
}

class HostMemory : public InAFolder {
 protected:
  void write(const char* file, const char* text) const {
    fs::create_directories((folder / file).parent_path());
    std::ofstream(folder / file) << text;
  }
  size_t available() const { return availableHostBytes(folder); }
};

TEST_F(HostMemory, WithoutAGroupIsWhatTheMachineHas) {
  EXPECT_EQ(available(), SIZE_MAX);
  write("proc/meminfo", "MemFree: 1 kB\nMemAvailable:   8 kB\n");
  EXPECT_EQ(available(), 8_KiB);
}

TEST_F(HostMemory, TheTightestGroupAboveTheProcessDecidesAndCachedFilesGiveWay) {
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/memory.max", "max\n");
  write("sys/fs/cgroup/job/memory.max", "1000\n");
  write("sys/fs/cgroup/job/memory.current", "700\n");
  write("sys/fs/cgroup/job/memory.stat", "inactive_file 20\nactive_file 3\n");
  EXPECT_EQ(available(), 323);
  write("sys/fs/cgroup/job/memory.current", "2000\n");
  EXPECT_EQ(available(), 0);
}

TEST_F(HostMemory, AGroupOfVersion1CountsToo) {
  write("proc/self/cgroup", "5:cpu:/other\n4:memory:/job\n0::/\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1000\n");
  write("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "700\n");
  write("sys/fs/cgroup/memory/job/memory.stat", "active_file 1\ntotal_active_file 5\n");
  EXPECT_EQ(available(), 305);
}

}  // namespace
}  // namespace perf
