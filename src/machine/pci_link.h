// Reads a device's PCIe link from sysfs.
#pragma once

#include <string>

#include "perf/detail/hardware.h"

namespace perf {

inline std::string pciDevicesIn(const std::string& root) { return root + "/sys/bus/pci/devices"; }

PciLink readPciLink(const std::string& pciAddress, const std::string& devicesFolder);

// Returns only the speed and the width at this moment, each of the hop that has the least.
PciLink readLinkInUse(const std::string& pciAddress, const std::string& devicesFolder);

}  // namespace perf
