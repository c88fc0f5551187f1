// A vendor's library of matrix products. It is loaded at run time, so that no build needs it.
#pragma once

#include <dlfcn.h>

#include <functional>
#include <initializer_list>
#include <memory>

namespace perf::platform {

struct MatrixLibrary {
  const char* name;
  // Enqueues c = a x b' in bf16, where a and b have `side` rows and `depth` columns, and all lie
  // column by column. Equal factors give equal bits. Returns the library's status, which is 0 if
  // all is well.
  std::function<int(const void* a, const void* b, void* c, int side, int depth)> multiply;
};

// Returns the first of these libraries that loads, or null.
inline void* loadFirstOf(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (void* library = dlopen(name, RTLD_LAZY)) {
      return library;
    }
  }
  return nullptr;
}

// Calls a C function whose parameters have exactly the types of these arguments, and returns its
// status. A missing library or function gives -1.
template <typename... Arguments>
int callIn(void* library, const char* name, Arguments... arguments) {
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) : -1;
}

}  // namespace perf::platform
