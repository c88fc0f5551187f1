// What is known about a device and its place in the machine. Zero stands for "not known".
#pragma once

#include <optional>
#include <string>

namespace perf {

// The PCIe link between a device and the CPU, at the speed of its slowest hop and the width of its
// narrowest.
struct PciLink {
  double gigatransfersPerSecond = 0;
  int lanes = 0;
  int maxLanes = 0;                      // the width that the card itself supports
  double maxGigatransfersPerSecond = 0;  // the speed that the card itself supports
  int slotLanes = 0;  // the width that every port between the card and the CPU supports

  // Returns the bandwidth in one direction, after line coding and before packet overhead.
  double bytesPerSecond() const;
};

struct Hardware {
  int id = 0;
  std::string name;
  std::string architecture;
  std::string pciAddress;
  PciLink link;
  std::optional<int> numaNode;
  int computeUnits = 0;
  size_t memoryBytes = 0;
  double memoryBytesPerSecond = 0;
  size_t cacheBytes = 0;
  size_t hostCacheBytes = 0;
};

}  // namespace perf
