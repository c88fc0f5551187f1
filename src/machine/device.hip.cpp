#include "perf/device.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "machine/memory_limit.h"
#include "machine/pci_link.h"
#include "machine/topology.h"
#include "perf/capabilities.h"
#include "perf/check.h"
#include "perf/detail/text.h"
#include "perf/options.h"

namespace perf {
namespace {

int countDevices() {
  int count = 0;
  const hipError_t error = hipGetDeviceCount(&count);
  if (error != hipSuccess || count == 0) {
    fail(format("No GPU! The %s platform found no usable GPU: %s from hipGetDeviceCount",
                platform::name, errorText(error).c_str()));
  }
  return count;
}

std::string pciAddressOf(int id) {
  char text[64] = {};
  HIPCHECK(hipDeviceGetPCIBusId(text, sizeof text, id));
  std::string address = text;
  std::transform(address.begin(), address.end(), address.begin(),
                 [](unsigned char letter) { return std::tolower(letter); });
  return address;
}

Device describe(int id) {
  Device device;
  HIPCHECK(hipGetDeviceProperties(&device.properties, id));
  const hipDeviceProp_t& properties = device.properties;
  device.id = id;
  device.name = properties.name;
  device.architecture = properties.gcnArchName;
  device.pciAddress = pciAddressOf(id);
  const std::string pciDevices = pciDevicesIn(platform::systemRoot());
  device.numaNode = numaNodeOfDevice(cardAddressOf(device.pciAddress, pciDevices));
  device.computeUnits = properties.multiProcessorCount;
  device.memoryBytes = properties.totalGlobalMem;
  device.cacheBytes =
      std::max<size_t>(properties.l2CacheSize, platform::cacheBytesBeyondL2(device.architecture));
  device.hostCacheBytes = hostLastLevelCacheBytes();
  const bool isIntegrated = properties.integrated != 0;
  if (!isIntegrated) {
    device.link = readPciLink(device.pciAddress, pciDevices);
  }
  device.memoryBytesPerSecond =
      memoryLimit(device, properties.memoryClockRate, properties.memoryBusWidth, isIntegrated);
  return device;
}

}  // namespace

int deviceCount() {
  static const int count = countDevices();
  return count;
}

const Device& device(int id) {
  static std::map<int, Device> described;
  if (id >= deviceCount()) {
    throw UsageError(
        format("Bad gpuDevice argument: --gpu takes 0 to %d on this machine. Info: wrong GPU Id %d",
               deviceCount() - 1, id));
  }
  const auto found = described.find(id);
  return found != described.end() ? found->second : described[id] = describe(id);
}

const Device& device() { return device(options().device); }

void selectOrSkip(int id) {
  const hipError_t error = hipSetDevice(id);
  skipUnless(!platform::meansTaken(error), format("another process has GPU %d to itself", id));
  checkHip(error, "hipSetDevice", __FILE__, __LINE__);
}

bool canAccessPeer(int from, int to) {
  int can = 0;
  HIPCHECK(hipDeviceCanAccessPeer(&can, from, to));
  return can != 0;
}

size_t freeDeviceBytes() {
  size_t freeBytes = 0;
  size_t totalBytes = 0;
  HIPCHECK(hipMemGetInfo(&freeBytes, &totalBytes));
  return freeBytes;
}

}  // namespace perf
