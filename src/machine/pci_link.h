// Reads a device's PCIe link from sysfs.
#pragma once

#include <string>

#include "perf/detail/hardware.h"

namespace perf {

inline std::string pciDevicesIn(const std::string& root) { return root + "/sys/bus/pci/devices"; }

// Returns the address by which the system knows a GPU. That is `pciAddress` itself, except for a
// partition of an AMD card, whose address has the partition's number in place of function 0.
std::string cardAddressOf(const std::string& pciAddress, const std::string& devicesFolder);

PciLink readPciLink(const std::string& pciAddress, const std::string& devicesFolder);

// Returns only the speed and the width at this moment, each of the hop that has the least.
PciLink readLinkInUse(const std::string& pciAddress, const std::string& devicesFolder);

}  // namespace perf
