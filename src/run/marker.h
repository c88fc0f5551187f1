// Shows a case's name in the vendor's profiler, as a ROCTx or NVTX range.
#pragma once

#include <string>

#include "perf/detail/not_copied.h"

namespace perf {

// The range lasts as long as this object. Without the vendor's library it does nothing.
class Marker : NotCopied {
 public:
  explicit Marker(const std::string& name);
  ~Marker();
};

}  // namespace perf
