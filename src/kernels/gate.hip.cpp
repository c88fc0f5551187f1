#include "measure/gate.h"

#include "machine/device_code.h"
#include "machine/machine.h"
#include "perf/capabilities.h"

namespace perf {
namespace {

// The gate times out after this many polls. Each poll crosses to host memory and back, so they take
// about a second on any GPU, and no device clock is needed.
constexpr unsigned maxPolls = 1'000'000;

bool launchSeenToBlock = false;

__global__ void waitAtGate(Gate::Flags* flags) {
  for (unsigned polls = 0; flags->open == 0; ++polls) {
    if (polls == maxPolls) {
      flags->timedOut = 1;
      return;
    }
  }
}

}  // namespace

Gate::Closed::Closed(Gate& gate, hipStream_t stream) : flags_(gate.flags_.get()) {
  flags_->open = 0;
  flags_->timedOut = 0;
  HIP_LAUNCH(waitAtGate, 1, 1, stream, flags_);
  launchSeenToBlock = launchSeenToBlock || gate.timedOut();
}

hipError_t loadHarnessKernels() {
  hipFuncAttributes attributes{};
  return hipFuncGetAttributes(&attributes, platform::kernelAddress(waitAtGate));
}

bool Gate::worksInThisProcess() { return !launchSeenToBlock && !launchesBlockOrAreProfiled(); }

}  // namespace perf
