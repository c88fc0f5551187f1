// How this program was compiled.
#pragma once

#include <string>

namespace perf {

struct Build {
  std::string type;      // CMake's build type, which may be empty
  std::string compiler;  // such as "GNU 12.2.0", or "GNU 12.2.0, NVIDIA 12.4.131" with nvcc
  std::string flags;     // such as "-O3 -DNDEBUG", or "-O3 -DNDEBUG; CUDA: -O3 -lineinfo"
  bool optimized = false;
};

// Describes the folder in which hipperf_add_benchmarks() built the program, without the options in
// the program's own directives. A program that was built in another way, as by a BUILD_CMD, gets
// the harness's record. `optimized` is true only if the harness was optimized as well.
Build thisBuild();

}  // namespace perf
