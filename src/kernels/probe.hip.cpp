#include "measure/disturbances.h"
#include "perf/check.h"

namespace perf {
namespace {

__global__ void probeTheGpu(int /*unused*/) {}

}  // namespace

void launchProbe() { HIP_LAUNCH(probeTheGpu, 1, 1, nullptr, 0); }

}  // namespace perf
