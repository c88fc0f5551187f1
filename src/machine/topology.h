// NUMA and cache facts of this machine, through hwloc.
#pragma once

#include <optional>
#include <string>

namespace perf {

// Returns the NUMA node of a PCI device, or nothing if the machine has several nodes and does not
// say which one the device is on.
std::optional<int> numaNodeOfDevice(const std::string& pciAddress);

// Binds the calling thread and its memory to a node. Returns a text that says what could not be
// done, or nothing on success.
std::optional<std::string> bindToNumaNode(int node);

// Returns the CPU's model, or an empty text if it is not known.
std::string cpuModel();

// Returns the size of the largest CPU cache that one thread can use, or 0 if it is not known.
size_t hostLastLevelCacheBytes();

}  // namespace perf
