// Takes a case's samples in short slices, in turns with the other process of a pair.
#pragma once

#include <functional>
#include <optional>

#include "measure/partner.h"
#include "measure/sampler.h"

namespace perf {

struct SlicePlan {
  double budgetSeconds;
  std::optional<size_t> iterations;  // the exact number of samples, if --iterations gave one
  size_t operations;                 // in one pass
  std::function<Timing()> pass;
  std::function<void()> drain;  // waits until the device has nothing left to do
};

// Returns the samples, and puts the slices in `pairing`. If the partner does not measure this case
// now, or leaves it midway, it puts the reason there and returns nothing.
std::optional<Samples> sampleInTurns(Partner& partner, const SlicePlan& plan, Pairing& pairing);

}  // namespace perf
