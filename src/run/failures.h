// How a failure travels: a failed check throws inside a suite and exits elsewhere, and an error in
// a destructor waits until the case has ended.
#pragma once

#include <optional>
#include <string>

#include "perf/detail/not_copied.h"

namespace perf {

// While an object of this class exists, fail() throws Failure instead of exiting.
class FailuresThrow : NotCopied {
 public:
  FailuresThrow();
  ~FailuresThrow();
};

// Returns the first error that HIPCHECK_LATER has seen since the last call, and forgets it.
std::optional<std::string> takeLateFailure();

constexpr const char* outOfHostMemory = "the process is out of host memory";

// Puts into words whatever a benchmark has thrown, which need not be a std::exception. Call it only
// inside a catch block.
std::string describeThrown();

}  // namespace perf
