// A counter that shows whether kernels ran in the order in which they were launched. The kernels
// may be on different streams, or in different processes.
#pragma once

#include "perf/perf.h"

namespace calls {

// A kernel that runs out of turn leaves the counter as it is, and so does every later one.
static __global__ void passBaton(uint64_t* counter, uint64_t turn) {
  if (*counter == turn) {
    *counter = turn + 1;
  }
}

class Baton {
 public:
  // The case will check the counter. That is the baton's own, unless one in device memory is given.
  explicit Baton(perf::Case& c, uint64_t* counter = nullptr)
      : counter_(counter != nullptr ? counter : ownCounter_.data<uint64_t>()) {
    reset();
    c.expect([this] { reset(); }, [this] { verify(); });
  }

  void pass(hipStream_t stream) { HIP_LAUNCH(passBaton, 1, 1, stream, counter_, takeTurn()); }
  // Returns the next turn, for a kernel that someone else launches.
  uint64_t takeTurn() { return turns_++; }
  uint64_t turns() const { return turns_; }

 private:
  void reset() {
    turns_ = 0;
    HIPCHECK(hipMemsetAsync(counter_, 0, sizeof(uint64_t), nullptr));
    HIPCHECK(hipStreamSynchronize(nullptr));
  }

  void verify() const {
    uint64_t found = 0;
    HIPCHECK(hipMemcpy(&found, counter_, sizeof found, hipMemcpyDeviceToHost));
    if (found != turns_) {
      perf::failVerification("%zu of %zu kernels ran in their turn", size_t{found}, size_t{turns_});
    }
  }

  const perf::Allocation ownCounter_{perf::Memory::device, sizeof(uint64_t)};
  uint64_t* counter_;
  uint64_t turns_ = 0;
};

}  // namespace calls
