// Lets a kernel that checks data report what it found. Only a source with kernels can include this.
#pragma once

#include <optional>

#include "perf/allocation.h"
#include "perf/verify.h"

namespace perf {

// The record in device memory to which a checking kernel reports. One thread of each launch calls
// countLaunch, so that a kernel that never ran is not mistaken for one that found nothing wrong.
struct Findings {
  __device__ void countLaunch() { atomicAdd(&launches, 1ULL); }

  __device__ void reportBad(size_t position) {
    const unsigned long long inverted = ~position;
    if (inverted > invertedFirstBad) {
      atomicMax(&invertedFirstBad, inverted);
    }
  }

  unsigned long long launches;
  // The first bad position, with its bits inverted. Zero then means "none", and atomicMax keeps the
  // first position.
  unsigned long long invertedFirstBad;
};

// Owns a Findings record in device memory, and reads it from the host.
class DeviceFindings {
 public:
  Findings* get() const { return memory_.data<Findings>(); }
  void clear() const { HIPCHECK(hipMemset(get(), 0, sizeof(Findings))); }

  Findings read() const {
    Findings found{};
    HIPCHECK(hipMemcpy(&found, get(), sizeof found, hipMemcpyDeviceToHost));
    return found;
  }

  // Returns the first bad position, if there is one. Fails the case unless exactly this many
  // launches have run since clear().
  std::optional<size_t> firstBadAfter(size_t launches) const {
    const Findings found = read();
    if (found.launches != launches) {
      failVerification("%llu of %zu launches ran", found.launches, launches);
    }
    return found.invertedFirstBad == 0 ? std::nullopt
                                       : std::optional<size_t>(~found.invertedFirstBad);
  }

 private:
  Allocation memory_{Memory::device, sizeof(Findings)};
};

}  // namespace perf
