// Measures a dot product in double precision. The time covers two reduction kernels and the copy of
// the answer to the host.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <atomic>
#include <cmath>

#include "perf/perf.h"

namespace {

constexpr unsigned threadsPerBlock = 256;
// The host platform gets few blocks, because barriers are slow on the CPU.
constexpr unsigned blocks = perf::gpuOrCpu(256, 4);

// Elements are random multiples of 1/4096 in [-1, 1). Every product and every sum of up to 2^29 of
// them is then exact, so neither the order of the sums nor a fused multiply-add changes the answer.
constexpr int stepsPerUnit = 4096;

__host__ __device__ int stepsAt(const perf::Content& pattern, size_t index) {
  return static_cast<int>((pattern.word(index) >> 32) % (2 * stepsPerUnit)) - stepsPerUnit;
}

__global__ void fillVectorKernel(double* vector, size_t count, perf::Content pattern) {
  const size_t index = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) {
    vector[index] = static_cast<double>(stepsAt(pattern, index)) / stepsPerUnit;
  }
}

__device__ void storeBlockSum(double value, double* sum) {
  __shared__ double values[threadsPerBlock];
  values[threadIdx.x] = value;
  for (unsigned half = threadsPerBlock / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      values[threadIdx.x] += values[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) {
    *sum = values[0];
  }
}

template <bool withItself>
__global__ void dotKernel(const double* x, const double* y, size_t count, double* blockSums) {
  constexpr size_t stride = size_t{blocks} * threadsPerBlock;
  const size_t first = blockIdx.x * threadsPerBlock + threadIdx.x;
  // Counting the rounds first lets the compiler unroll the loop and keep several loads in flight.
  const auto rounds = static_cast<int>((count + stride - 1 - first) / stride);
  double sum = 0;
#pragma unroll 8
  for (int round = 0; round < rounds; ++round) {
    const size_t i = first + round * stride;
    sum += x[i] * (withItself ? x[i] : y[i]);
  }
  storeBlockSum(sum, &blockSums[blockIdx.x]);
}

__global__ void totalKernel(const double* blockSums, double* total) {
  storeBlockSum(threadIdx.x < blocks ? blockSums[threadIdx.x] : 0, total);
}

class Vector {
 public:
  Vector(size_t count, uint64_t seed)
      : pattern{seed << 40, 0}, memory_(perf::Memory::device, count * sizeof(double)) {
    const auto grid = static_cast<unsigned>(perf::divideRoundingUp(count, threadsPerBlock));
    HIP_LAUNCH(fillVectorKernel, grid, threadsPerBlock, nullptr, data(), count, pattern);
    HIPCHECK(hipDeviceSynchronize());
  }
  double* data() const { return memory_.data<double>(); }

  const perf::Content pattern;

 private:
  perf::Allocation memory_;
};

void verify(double answer, const Vector& x, const Vector& y, size_t count) {
  std::atomic<int64_t> total = 0;
  perf::inParallel(count, [&](size_t begin, size_t end) {
    int64_t sum = 0;
    for (size_t i = begin; i < end; ++i) {
      sum += stepsAt(x.pattern, i) * stepsAt(y.pattern, i);
    }
    total += sum;
  });
  const double expected = static_cast<double>(total) / stepsPerUnit / stepsPerUnit;
  if (answer != expected) {
    perf::fail(
        perf::format("Device results inconsistent with host results: found %.17g, expected %.17g",
                     answer, expected));
  }
}

template <bool withItself>
void measure(perf::Case& c, size_t count) {
  const Vector x(count, 1);
  std::optional<Vector> other;
  const Vector& y = withItself ? x : other.emplace(count, 2);
  const perf::Buffer blockSums(perf::Memory::device, blocks * sizeof(double));
  const perf::Buffer total(perf::Memory::device, sizeof(double));
  double answer = 0;

  const size_t bytes = count * sizeof(double) * (withItself ? 1 : 2);
  c.setTraffic({bytes, perf::Path::deviceMemory, bytes});
  c.setCounts(perf::gpuOrCpu(perf::Counts{3, 200}, {}));
  c.expect(
      [&] {
        blockSums.poison({});
        total.poison({});
        answer = NAN;
      },
      [&] {
        verify(answer, x, y, count);
        blockSums.checkGuards();
        total.checkGuards();
      });
  c.timeOnHost([&] {
    HIP_LAUNCH(dotKernel<withItself>, blocks, threadsPerBlock, nullptr, x.data(), y.data(), count,
               blockSums.data<double>());
    HIP_LAUNCH(totalKernel, 1, threadsPerBlock, nullptr, blockSums.data<double>(),
               total.data<double>());
    HIPCHECK(hipMemcpy(&answer, total.data(), sizeof answer, hipMemcpyDeviceToHost));
  });
}

struct Product {
  const char* name;
  void (*measure)(perf::Case& c, size_t count);
};

constexpr Product products[] = {{"xy", measure<false>}, {"xx", measure<true>}};

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(perf::busAndIdBanner, [](perf::Suite& suite) {
    // 600,000 elements give each thread enough rounds to enter the unrolled loop.
    for (const unsigned count : {8'000'000, 27'000'000, perf::smokeOr(600'000, 3'000'000)}) {
      suite.setHeading(perf::format("\nVector Size: %u", count));
      for (const Product& product : products) {
        const perf::Name name =
            perf::Name{"dot", perf::axis("product", product.name), perf::axis("elements", count)}
                .quickIf(count == 3'000'000);
        if (const auto result =
                suite.run(name, [&](perf::Case& c) { product.measure(c, count); })) {
          // Both products are labelled <x,y>, because users' scripts expect the original line.
          const double seconds = result->seconds.median;
          suite.print(perf::format("[ddot] <x,y> %gmsec ;%g GByte/s ;%g GFlop/s", seconds * 1e3,
                                   result->bytesPerSecond() / 1e9, 2.0 * count / seconds / 1e9));
        }
      }
    }
  });
}
