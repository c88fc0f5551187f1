// Puts into words whatever a benchmark has thrown, which need not be a std::exception.
#pragma once

#include <string>

namespace perf {

constexpr const char* outOfHostMemory = "the process is out of host memory";

// Call this only inside a catch block.
std::string describeThrown();

}  // namespace perf
