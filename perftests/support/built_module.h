// Finds the module that the build makes from module/built_module.cpp.
#pragma once

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>

#include "perf/perf.h"

namespace modules {

// Returns a path's folder with its last slash, or an empty string for a bare file name.
inline std::string folderOf(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

// Returns the module's path. `folder` leads from the running program's folder to that of
// hipPerfModuleLoad, which holds the module.
inline std::string builtModulePath(const char* folder = "") {
  const std::unique_ptr<char, void (*)(void*)> program(realpath(perf::programPath(), nullptr),
                                                       std::free);
  if (!program) {
    perf::fail(perf::format("cannot find this program's folder: %s", std::strerror(errno)));
  }
  return folderOf(program.get()) + folder + "built_module.co";
}

}  // namespace modules
