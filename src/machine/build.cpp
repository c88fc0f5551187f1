#include "machine/build.h"

#include "output/privacy.h"

// cmake/BuildRecord.cmake generates these arrays. A program need not have one of its own.
extern const char* const hipperfHarnessBuild[];
extern const char* const hipperfProgramBuild[] __attribute__((weak));

namespace perf {
namespace {

Build readBuildRecord(const char* const* fields) {
  enum : unsigned char { type, compiler, flags, cudaFlags, optimized, folderOptions };
  Build build{fields[type], fields[compiler], shownCompilerFlags(fields[flags]),
              fields[optimized] != nullptr};
  const auto append = [&](const char* separator, const std::string& more) {
    build.flags += (build.flags.empty() ? "" : separator) + more;
  };
  if (*fields[folderOptions] != '\0') {
    append(" ", shownCompilerFlags(fields[folderOptions]));
  }
  if (*fields[cudaFlags] != '\0') {
    append("; ", "CUDA: " + shownCompilerFlags(fields[cudaFlags]));
  }
  return build;
}

}  // namespace

Build thisBuild() {
  Build harness = readBuildRecord(hipperfHarnessBuild);
  if (hipperfProgramBuild == nullptr) {
    return harness;
  }
  Build program = readBuildRecord(hipperfProgramBuild);
  program.optimized = program.optimized && harness.optimized;
  return program;
}

}  // namespace perf
