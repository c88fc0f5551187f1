// Takes out of a result file the secrets that an earlier release recorded in it.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace perf::doctor {

// Changes the keys "context", "skipped" and "failed", as tools/hipperf/privacy.py does in reading.
void hideSecrets(nlohmann::ordered_json& file);

}  // namespace perf::doctor
