// The long kernel that the concurrency programs run side by side.
#pragma once

#include "image.h"

namespace mandelbrot {

using LongImage = Image<float, true>;

// Returns the iterations for each pixel, in proportion to the speed of the device that --gpu chose.
// The host platform, --quick and --smoke do fewer, so the case records the number as a metric.
inline unsigned chooseIterationLimit(perf::Case& c) {
  const perf::Device& device = perf::device();
  const double gigahertz = device.properties.clockRate / 1e6;
  perf::skipUnless(gigahertz > 0, "the device does not report its clock");
  const double share = perf::gpuOrCpu(perf::options().quick ? 1.0 / 64 : 1, 1.0 / 256);
  const auto iterations =
      perf::smokeOr(64, static_cast<size_t>(65536 * gigahertz * device.computeUnits * share));
  const auto limit = static_cast<unsigned>(perf::roundUp(iterations, unrolledSteps));
  c.addMetric("limit_iterations", limit);
  return limit;
}

}  // namespace mandelbrot
