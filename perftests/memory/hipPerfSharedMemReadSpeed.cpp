// Measures the bandwidth of reading shared memory. The time includes the writes that fill it, but
// their bytes are not counted.
//
// In the `strided` cases each thread reads its own addresses, and in the `broadcast` cases all
// threads read the same.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <vector>

#include "../support/originals/passes.h"
#include "perf/perf.h"

namespace {

constexpr unsigned threadsPerBlock = 64;
constexpr unsigned stridedWords = 8_KiB / sizeof(float);
constexpr unsigned broadcastWords = 1_KiB / sizeof(float);

// Word i of a block's shared memory holds this value plus i. These are small whole numbers, which
// add up exactly in any order.
__host__ __device__ unsigned firstValueOf(unsigned block) { return block % 1021 + 1; }

// Each thread reads what the next thread wrote. So the compiler cannot take the value from a
// register, and a barrier that does not work gives a wrong sum.
__host__ __device__ unsigned neighborOf(unsigned lane) { return (lane + 1) % threadsPerBlock; }

template <unsigned words>
__device__ void fillShared(float (&shared)[words]) {
  const auto first = static_cast<float>(firstValueOf(blockIdx.x) + threadIdx.x);
#pragma unroll
  for (unsigned row = 0; row < words; row += threadsPerBlock) {
    shared[row + threadIdx.x] = first + static_cast<float>(row);
  }
  __syncthreads();
}

__global__ void sharedMemReadSpeed1(float* sums) {
  __shared__ float shared[stridedWords];
  fillShared(shared);
  float sum = 0;
#pragma unroll
  for (unsigned row = 0; row < stridedWords; row += threadsPerBlock) {
    sum += shared[row + neighborOf(threadIdx.x)];
  }
  sums[blockIdx.x * threadsPerBlock + threadIdx.x] = sum;
}

__global__ void sharedMemReadSpeed2(float* sums) {
  __shared__ float shared[broadcastWords];
  fillShared(shared);
  float sum = 0;
#pragma unroll
  for (const float word : shared) {
    sum += word;
  }
  sums[blockIdx.x * threadsPerBlock + threadIdx.x] = sum;
}

struct Kernel {
  int number;
  const char* name;
  unsigned words;
  unsigned stride;  // the distance between the words that one thread reads

  bool broadcasts() const { return stride == 1; }
  unsigned reads() const { return words / stride; }
};

constexpr Kernel kernels[] = {{1, "strided", stridedWords, threadsPerBlock},
                              {2, "broadcast", broadcastWords, 1}};

void verify(const perf::Buffer& sums, const Kernel& kernel) {
  std::vector<float> found(sums.bytes() / sizeof(float));
  HIPCHECK(hipMemcpy(found.data(), sums.data(), sums.bytes(), hipMemcpyDeviceToHost));
  const unsigned reads = kernel.reads();
  for (unsigned thread = 0; thread < found.size(); ++thread) {
    const unsigned first = firstValueOf(thread / threadsPerBlock) +
                           (kernel.broadcasts() ? 0 : neighborOf(thread % threadsPerBlock));
    const unsigned expected = reads * first + kernel.stride * reads * (reads - 1) / 2;
    if (found[thread] != static_cast<float>(expected)) {
      perf::failVerification("thread %u summed to %.9g, expected %u", thread, found[thread],
                             expected);
    }
  }
  sums.checkGuards();
}

void measure(perf::Case& c, const Kernel& kernel, unsigned threads) {
  const perf::Buffer sums(perf::Memory::device, threads * sizeof(float));
  const perf::Stream stream;
  const unsigned blocks = threads / threadsPerBlock;
  c.setTraffic({sizeof(float) * kernel.reads() * threads});
  c.expect([&] { sums.poison({}); }, [&] { verify(sums, kernel); });
  // Short kernels get more launches in a sample, so that the wait at its end does not matter.
  originals::timeLaunchRun(c, threads <= 262144 ? 1000 : 100, [&] {
    if (kernel.broadcasts()) {
      HIP_LAUNCH(sharedMemReadSpeed2, blocks, threadsPerBlock, stream, sums.data<float>());
    } else {
      HIP_LAUNCH(sharedMemReadSpeed1, blocks, threadsPerBlock, stream, sums.data<float>());
    }
  });
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(perf::busBanner, [](perf::Suite& suite) {
    for (const Kernel& kernel : kernels) {
      for (const unsigned threads : {perf::smokeOr(128, 65536), 262144, 1048576, 4194304}) {
        const perf::Name name = perf::Name{"shared-memory", perf::axis("kernel", kernel.name),
                                           perf::axis("threads", threads).as("{}-threads")}
                                    .quickIf(threads == 65536);
        if (const auto result =
                suite.run(name, [&](perf::Case& c) { measure(c, kernel, threads); })) {
          suite.print(perf::format(
              "info: read speed = %8g GB/s for %zu KB shared memory with %8u threads, %4u reads in "
              "sharedMemReadSpeed%d kernel",
              result->bytesPerSecond() / 1e9, kernel.words * sizeof(float) / 1_KiB, threads,
              kernel.reads(), kernel.number));
        }
      }
    }
  });
}
