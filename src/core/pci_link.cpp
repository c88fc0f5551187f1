#include "core/pci_link.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "core/sysfs.h"

namespace perf {
namespace {

// sysfs gives 63 or 255 for a width that it does not know.
int readLanes(const std::filesystem::path& file) {
  const auto lanes = static_cast<int>(numberIn(file).value_or(0));
  return lanes <= 32 ? lanes : 0;
}

// An AMD card has a PCIe switch of its own, with the GPU's vendor number. The GPU reports its link
// to that switch, which may be wider than the card's connector.
bool isOnAmdCard(const std::filesystem::path& hop) {
  std::string vendor;
  std::ifstream(hop / "vendor") >> vendor;
  return vendor == "0x1002";
}

}  // namespace

double PciLink::bytesPerSecond() const {
  const double coding = gigatransfersPerSecond < 8    ? 8.0 / 10
                        : gigatransfersPerSecond < 64 ? 128.0 / 130
                                                      : 1;
  return gigatransfersPerSecond * 1e9 * lanes * coding / 8;
}

// An idle GPU slows its link down, so this reports the highest speed that every hop supports. It
// reports the width that is in use, so that a badly seated card is noticed.
PciLink readPciLink(const std::string& pciAddress, const std::string& devicesFolder) {
  std::error_code absent;
  const auto device =
      std::filesystem::canonical(std::filesystem::path(devicesFolder) / pciAddress, absent);
  PciLink link;
  for (auto hop = device; hop.has_relative_path(); hop = hop.parent_path()) {
    const double speed = numberIn(hop / "max_link_speed").value_or(0);
    const int lanes = readLanes(hop / "current_link_width");
    if (speed == 0 || lanes == 0) {
      break;
    }
    if (hop == device) {
      link = {speed, lanes, readLanes(hop / "max_link_width")};
    } else if (isOnAmdCard(hop)) {
      link.maxLanes = readLanes(hop / "max_link_width");
    }
    link.gigatransfersPerSecond = std::min(link.gigatransfersPerSecond, speed);
    link.lanes = std::min(link.lanes, lanes);
  }
  return link;
}

}  // namespace perf
