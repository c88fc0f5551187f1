#pragma once

#include <string>

namespace perf {

// Writes a result file without cases, which describes the machine on which a classic program ran.
// On an error it only warns.
void saveContext(const std::string& path);

}  // namespace perf
