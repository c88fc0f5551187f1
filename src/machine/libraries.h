// The shared libraries that this process has loaded.
#pragma once

#include <map>
#include <string>

namespace perf {

// Returns the real path of the loaded library whose file name starts with `namePrefix`, or an empty
// string if there is none.
std::string loadedLibrary(const std::string& namePrefix);

// Maps each library's file name to "REAL_PATH (BUILD_ID)", or to "REAL_PATH (SIZE bytes)" if it has
// no build ID. Libraries with the same file name are joined by commas.
std::map<std::string, std::string> loadedLibraries();

}  // namespace perf
