// This file makes system calls instead of using hwloc. hwloc chooses among the kernel's policies by
// itself, and cannot restore exactly the one that it found.
#include "perf/detail/numa.h"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstring>

#include "perf/detail/text.h"
#include "perf/errors.h"

namespace perf {
namespace {

constexpr unsigned long nodesPerMaskWord = sizeof(unsigned long) * CHAR_BIT;

// Returns the mask's bits plus one, because the kernel reads one bit fewer than it is told.
template <typename Mask>
unsigned long maskLength(const Mask& mask) {
  return mask.size() * nodesPerMaskWord + 1;
}

void skipIfRefused(long status, const char* action) {
  if (status != 0) {
    throw Skip(format("cannot %s: %s", action, std::strerror(errno)));
  }
}

}  // namespace

NumaPolicy::NumaPolicy(NumaMode mode, int node) {
  skipIfRefused(syscall(SYS_get_mempolicy, &previousMode_, previousMask_.data(),
                        maskLength(previousMask_), nullptr, 0UL),
                "read the NUMA policy");
  Mask mask{};
  if (mode != NumaMode::local) {
    mask.at(node / nodesPerMaskWord) = 1UL << node % nodesPerMaskWord;
  }
  skipIfRefused(syscall(SYS_set_mempolicy, static_cast<int>(mode), mask.data(), maskLength(mask)),
                "set the NUMA policy");
}

NumaPolicy::~NumaPolicy() {
  const long status =
      syscall(SYS_set_mempolicy, previousMode_, previousMask_.data(), maskLength(previousMask_));
  if (status != 0) {
    printWarning(format("cannot restore the NUMA policy: %s", std::strerror(errno)));
  }
}

// This uses get_mempolicy, because containers that allow it often forbid move_pages, the other call
// that can tell.
int numaNodeOfPage(const void* page) {
  int node = -1;
  skipIfRefused(syscall(SYS_get_mempolicy, &node, nullptr, 0UL, page,
                        static_cast<unsigned long>(MPOL_F_NODE | MPOL_F_ADDR)),
                "ask for the NUMA node of a page");
  return node;
}

}  // namespace perf
