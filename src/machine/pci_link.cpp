#include "machine/pci_link.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "machine/sysfs.h"

namespace perf {
namespace {

// sysfs gives 63 or 255 for a width that it does not know.
int readLanes(const std::filesystem::path& file) {
  const auto lanes = static_cast<int>(numberIn(file).value_or(0));
  return lanes <= 32 ? lanes : 0;
}

// An AMD card has a PCIe switch of its own, with the GPU's vendor number. The GPU reports its link
// to that switch, which may be wider than the card's connector.
bool isOnAmdCard(const std::filesystem::path& hop) { return wordIn(hop / "vendor") == "0x1002"; }

// QEMU's emulated port claims 32 lanes at 16 GT/s, whatever the host's real slot can do.
bool isEmulated(const std::filesystem::path& hop) {
  return readLanes(hop / "max_link_width") == 32;
}

struct Hop {
  std::filesystem::path folder;
  double maxSpeed;
  int lanes;
};

// Returns the device and the ports above it, as far as they describe their link.
std::vector<Hop> hopsOf(const std::string& pciAddress, const std::string& devicesFolder) {
  std::error_code absent;
  std::vector<Hop> hops;
  for (auto folder = std::filesystem::canonical(
           std::filesystem::path(devicesFolder) / cardAddressOf(pciAddress, devicesFolder), absent);
       folder.has_relative_path(); folder = folder.parent_path()) {
    const Hop hop{folder, numberIn(folder / "max_link_speed").value_or(0),
                  readLanes(folder / "current_link_width")};
    if (hop.maxSpeed == 0 || hop.lanes == 0 || isEmulated(folder)) {
      break;
    }
    hops.push_back(hop);
  }
  return hops;
}

// Lowers `least` to `value`. Zero stands for "not known" in both.
template <typename Number>
void keepLeast(Number& least, Number value) {
  least = least == 0 || value == 0 ? std::max(least, value) : std::min(least, value);
}

}  // namespace

std::string cardAddressOf(const std::string& pciAddress, const std::string& devicesFolder) {
  const std::filesystem::path devices = devicesFolder;
  const std::string first = pciAddress.substr(0, pciAddress.rfind('.')) + ".0";
  const bool isPartition =
      driverOf(devices / pciAddress) != "amdgpu" && driverOf(devices / first) == "amdgpu";
  return isPartition ? first : pciAddress;
}

double PciLink::bytesPerSecond() const {
  const double coding = gigatransfersPerSecond < 8    ? 8.0 / 10
                        : gigatransfersPerSecond < 64 ? 128.0 / 130
                                                      : 1;
  return gigatransfersPerSecond * 1e9 * lanes * coding / 8;
}

// An idle GPU slows its link down, so this reports the highest speed that every hop supports. It
// reports the width that is in use, so that a badly seated card is noticed.
PciLink readPciLink(const std::string& pciAddress, const std::string& devicesFolder) {
  PciLink link;
  for (const Hop& hop : hopsOf(pciAddress, devicesFolder)) {
    const int maxLanes = readLanes(hop.folder / "max_link_width");
    if (link.lanes == 0 || isOnAmdCard(hop.folder)) {
      link.maxLanes = maxLanes;
      link.maxGigatransfersPerSecond = hop.maxSpeed;
    } else {
      keepLeast(link.slotLanes, maxLanes);
    }
    keepLeast(link.gigatransfersPerSecond, hop.maxSpeed);
    keepLeast(link.lanes, hop.lanes);
  }
  return link;
}

PciLink readLinkInUse(const std::string& pciAddress, const std::string& devicesFolder) {
  PciLink link;
  for (const Hop& hop : hopsOf(pciAddress, devicesFolder)) {
    keepLeast(link.gigatransfersPerSecond, numberIn(hop.folder / "current_link_speed").value_or(0));
    keepLeast(link.lanes, hop.lanes);
  }
  return link;
}

}  // namespace perf
