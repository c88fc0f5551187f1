// Decides how a failed check ends: with an exception inside a suite, and with an exit elsewhere.
#pragma once

#include <optional>
#include <string>

namespace perf {

// While an object of this class exists, fail() throws Failure instead of exiting.
class FailuresThrow {
 public:
  FailuresThrow();
  ~FailuresThrow();
  FailuresThrow(const FailuresThrow&) = delete;
  FailuresThrow& operator=(const FailuresThrow&) = delete;
};

// Returns the first error that HIPCHECK_LATER has seen since the last call, and forgets it.
std::optional<std::string> takeLateFailure();

}  // namespace perf
