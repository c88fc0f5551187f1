// The lines that the original programs print first.

#include "perf/detail/text.h"
#include "perf/device.h"
#include "perf/suite.h"

namespace perf {

std::string setDeviceBanner(const Device& device) {
  return format("Set device to %d : %s", device.id, device.name.c_str());
}

// The bus number is decimal in spite of the 0x, because users' scripts expect the original line.
std::string busBanner(const Device& device) {
  return format("info: running on bus 0x%d %s with %d CUs", device.properties.pciBusID,
                device.name.c_str(), device.computeUnits);
}

std::string busAndIdBanner(const Device& device) {
  return busBanner(device) + format(" and device id: %d", device.id);
}

}  // namespace perf
