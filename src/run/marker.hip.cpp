#include "run/marker.h"

// NVTX is only headers, which load the profiler's library if a profiler has asked for that.
#if defined(HIPPERF_PLATFORM_NVIDIA) && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

perf::Marker::Marker(const std::string& name) { nvtxRangePushA(name.c_str()); }
perf::Marker::~Marker() { nvtxRangePop(); }

#else
#include <dlfcn.h>

#include "perf/capabilities.h"

namespace perf {
namespace {

struct Roctx {
  int (*push)(const char*) = nullptr;
  int (*pop)() = nullptr;
};

Roctx roctxIn(void* library) {
  const Roctx found{reinterpret_cast<int (*)(const char*)>(dlsym(library, "roctxRangePushA")),
                    reinterpret_cast<int (*)()>(dlsym(library, "roctxRangePop"))};
  return found.push != nullptr && found.pop != nullptr ? found : Roctx{};
}

// A library that a profiler has preloaded comes first. rocprofv3 sees the ranges of the first file,
// and the older profilers those of the second.
Roctx findRoctx() {
  Roctx found = roctxIn(RTLD_DEFAULT);
  for (const char* file : {"librocprofiler-sdk-roctx.so", "libroctx64.so"}) {
    if (void* library =
            found.push == nullptr && platform::isGpu ? dlopen(file, RTLD_NOW) : nullptr) {
      found = roctxIn(library);
    }
  }
  return found;
}

const Roctx& roctx() {
  static const Roctx found = findRoctx();
  return found;
}

}  // namespace

Marker::Marker(const std::string& name) {
  if (roctx().push != nullptr) {
    roctx().push(name.c_str());
  }
}

Marker::~Marker() {
  if (roctx().pop != nullptr) {
    roctx().pop();
  }
}

}  // namespace perf
#endif
