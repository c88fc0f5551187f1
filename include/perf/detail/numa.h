// The NUMA placement of host memory, for a benchmark that measures it.
#pragma once

#include <array>
#include <vector>

#include "perf/detail/not_copied.h"

namespace perf {

// Returns the NUMA nodes from which this process may take memory.
std::vector<int> numaNodes();

// The memory policies, with the numbers that Linux gives them (MPOL_DEFAULT and so on).
enum class NumaMode { local = 0, preferred = 1, bind = 2, interleave = 3 };

// Sets the calling thread's memory policy, and restores the previous one when it is destroyed.
// Skips the case if the system does not permit that. NumaMode::local ignores `node`.
class NumaPolicy : NotCopied {
 public:
  NumaPolicy(NumaMode mode, int node);
  ~NumaPolicy();

 private:
  using Mask = std::array<unsigned long, 16>;  // Linux has at most 1024 nodes

  int previousMode_ = 0;
  Mask previousMask_{};
};

// Returns the NUMA node that holds this page. Skips the case if the system does not say.
int numaNodeOfPage(const void* page);

}  // namespace perf
