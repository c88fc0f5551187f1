#include "measure/bandwidth_limit.h"

namespace perf {
namespace {

// A working set of up to this many times the cache's size stays in the cache enough to raise the
// bandwidth.
constexpr size_t partlyCachedFactor = 4;

Limit limitOf(Path path, const Hardware& hardware) {
  switch (path) {
    case Path::deviceMemory:
      return {"memory", hardware.memoryBytesPerSecond};
    case Path::link:
      return {"PCIe", hardware.link.bytesPerSecond()};
    default:
      return {"", 0};
  }
}

size_t cacheBytesOf(Path path, const Hardware& hardware) {
  return path == Path::deviceMemory ? hardware.cacheBytes
         : path == Path::hostMemory ? hardware.hostCacheBytes
                                    : 0;
}

}  // namespace

void compareWithLimit(Result& result, const Hardware& hardware) {
  const Traffic& traffic = result.traffic;
  const size_t cacheBytes = cacheBytesOf(traffic.path, hardware);
  const bool touchesCache =
      traffic.workingSetBytes > 0 && traffic.workingSetBytes <= partlyCachedFactor * cacheBytes;
  if (touchesCache) {
    result.flags.emplace_back(traffic.workingSetBytes <= cacheBytes ? "cached" : "partly-cached");
  }
  Limit limit = limitOf(traffic.path, hardware);
  limit.bytesPerSecond *= traffic.limitFactor;
  if (traffic.bytes > 0 && limit.bytesPerSecond > 0) {
    if (!touchesCache && result.bytesPerSecond() > limit.bytesPerSecond) {
      // The bytes took a way that the runtime does not report, such as a coherent link to the CPU.
      result.flags.emplace_back("over-limit");
    } else {
      result.limit = limit;
    }
  }
}

}  // namespace perf
