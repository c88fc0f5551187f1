// The Mandelbrot kernel, and an image that can launch and verify it.
//
// Every multiply-add is an explicit fma. That leaves a compiler nothing to fuse, so the host gets
// exactly the same results as a GPU.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "perf/perf.h"

namespace mandelbrot {

constexpr unsigned threadsPerBlock = 64;
constexpr unsigned unrolledSteps = 16;

struct View {
  const char* name;
  double centerX;
  double centerY;
  double width;
};

constexpr View whole = {"whole", 0, 0, 4};
constexpr View interior = {"interior", 0, 0, 0.00001};  // no pixel escapes
constexpr View edge = {"edge", -0.0180789661868, 0.6424294066162, 0.0000382414};

__host__ __device__ inline float fused(float a, float b, float c) { return fmaf(a, b, c); }
__host__ __device__ inline double fused(double a, double b, double c) { return fma(a, b, c); }

template <typename Real>
struct Point {
  Real x;
  Real y;

  __host__ __device__ Real norm() const { return fused(x, x, y * y); }
  // This is also false once the point has overflowed to infinity or NaN.
  __host__ __device__ bool bounded() const { return norm() <= 4; }
  __host__ __device__ Point next(const Point& c) const {
    return {fused(x, x, fused(-y, y, c.x)), fused(x + x, y, c.y)};
  }
};

template <typename Real>
struct Raster {
  Point<Real> corner;
  Real step;
  unsigned side;

  __host__ __device__ unsigned pixels() const { return side * side; }
  __host__ __device__ Point<Real> at(unsigned pixel) const {
    const unsigned row = pixel / side;
    return {fused(step, static_cast<Real>(pixel % side), corner.x),
            fused(-step, static_cast<Real>(row), corner.y)};
  }
};

// Returns the number of steps until the point escapes, up to `limit`. The unrolled form tests for
// the escape only after each run of 16 steps, and then repeats the last run one step at a time.
template <bool unrolled, typename Real>
__host__ __device__ unsigned iterationsAt(const Point<Real>& c, unsigned limit) {
  Point<Real> z = c;
  unsigned iterations = 0;
  if constexpr (unrolled) {
    for (; limit - iterations >= unrolledSteps; iterations += unrolledSteps) {
      Point<Real> ahead = z;
      for (unsigned step = 0; step < unrolledSteps; ++step) {
        ahead = ahead.next(c);
      }
      if (!ahead.bounded()) {
        break;
      }
      z = ahead;
    }
  }
  for (; iterations < limit && z.bounded(); ++iterations) {
    z = z.next(c);
  }
  return iterations;
}

template <typename Real, bool unrolled>
__global__ void mandelbrotKernel(Raster<Real> raster, unsigned limit, unsigned* counts) {
  for (unsigned pixel = blockIdx.x * blockDim.x + threadIdx.x; pixel < raster.pixels();
       pixel += gridDim.x * blockDim.x) {
    counts[pixel] = iterationsAt<unrolled>(raster.at(pixel), limit);
  }
}

// A square of iteration counts in one device's memory.
template <typename Real, bool unrolled>
class Image {
 public:
  Image(const View& view, unsigned side, int device = perf::options().device)
      : raster_{{static_cast<Real>(view.centerX - view.width / 2),
                 static_cast<Real>(view.centerY + view.width / 2)},
                static_cast<Real>(view.width / side),
                side},
        counts_({perf::Memory::device, device}, raster_.pixels() * sizeof(unsigned)) {}

  // Launches the kernel. The image's device must be current.
  void launch(hipStream_t stream, unsigned limit, unsigned pixelsPerThread = 1) const {
    const unsigned blocks = raster_.pixels() / pixelsPerThread / threadsPerBlock;
    HIP_LAUNCH((mandelbrotKernel<Real, unrolled>), blocks, threadsPerBlock, stream, raster_, limit,
               counts_.data<unsigned>());
  }

  void poison() const { counts_.poison({}); }

  // Checks every pixel, and returns the sum of their iteration counts.
  uint64_t verify(unsigned limit) const {
    std::vector<unsigned> counts(raster_.pixels());
    HIPCHECK(hipMemcpy(counts.data(), counts_.data(), counts_.bytes(), hipMemcpyDeviceToHost));
    uint64_t total = 0;
    for (unsigned pixel = 0; pixel < counts.size(); ++pixel) {
      if (!isRight(pixel, counts[pixel], limit)) {
        perf::fail(perf::format("Incorrect iteration count detected. Pixel %u has %u, limit %u",
                                pixel, counts[pixel], limit));
      }
      total += counts[pixel];
    }
    counts_.checkGuards();
    return total;
  }

 private:
  // The host would need seconds to compute a large image again. So it follows an evenly spread
  // sample of the pixels to the end, and the other pixels only for a few steps.
  bool isRight(unsigned pixel, unsigned count, unsigned limit) const {
    const Point<Real> c = raster_.at(pixel);
    // No point within 1/4 of the origin escapes.
    if (c.norm() < 0.06) {
      return count == limit;
    }
    const bool sampled = raster_.side <= 32 || pixel % 1021 == 0;
    const unsigned depth = sampled ? limit : std::min(limit, unrolledSteps);
    return count <= limit && std::min(count, depth) == iterationsAt<false>(c, depth);
  }

  Raster<Real> raster_;
  perf::Buffer counts_;
};

// The long kernel that the two concurrency programs run side by side.
using LongImage = Image<float, true>;

// Returns the iterations for each pixel, in proportion to the speed of the device that --gpu chose.
// The host platform, --quick and --smoke do fewer, so the case records the number as a metric.
// Compare only runs whose `limit_iterations` are equal.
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
