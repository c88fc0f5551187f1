// Sets the size of the heap from which kernels allocate.
#pragma once

#include "perf/perf.h"

namespace heap {

// Only the first call sets the size, because a runtime refuses or ignores a new limit once a kernel
// has used the heap.
inline void setHeapLimitOnce(size_t bytes) {
  static bool isSet = false;
  if (!isSet) {
    perf::skipUnless(perf::freeDeviceBytes() > 2 * bytes,
                     "too little free device memory for a heap of " + perf::formatBytes(bytes));
    HIPCHECK(perf::platform::setHeapBytes(bytes));
    isSet = true;
  }
}

}  // namespace heap
