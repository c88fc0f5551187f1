// Measures two kernels that call malloc on the device, each from launch to completion. The first
// pays for setting up the device heap, and the second does not.
//
// The first kernel can be measured only once, and the figure of the second is a median. On a GPU
// the run fails unless the first is the slower.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include "../support/heap_limit.h"
#include "perf/perf.h"

namespace {

constexpr unsigned threads = 5;
constexpr size_t heapBytes = 128_MiB;

enum Outcome : int { notRun, outOfMemory, badData, allocated };

struct Outcomes {
  Outcome ofThread[threads];
};

template <size_t Bytes>
__global__ void allocateZeroAndFree(Outcomes* outcomes) {
  void* block = HIP_HEAP_MALLOC(Bytes);
  Outcome outcome = outOfMemory;
  if (block != nullptr) {
    // The block is zeroed in words, so that the second kernel's larger block adds little to its
    // time.
    for (size_t word = 0; word < Bytes / 8; ++word) {
      static_cast<uint64_t*>(block)[word] = 0;
    }
    memset(static_cast<char*>(block) + Bytes / 8 * 8, 0, Bytes % 8);
    const volatile char* bytes = static_cast<char*>(block);
    outcome = bytes[0] == 0 && bytes[Bytes - 1] == 0 ? allocated : badData;
    HIP_HEAP_FREE(block);
  }
  outcomes->ofThread[threadIdx.x] = outcome;
}

__global__ void doNothing(int /*unused*/) {}

// Keeps the first use of the stream and the loading of code out of the figures. A runtime may load
// each kernel only when something first asks for it.
void prime(hipStream_t stream, const void* kernel) {
  hipFuncAttributes attributes{};
  HIPCHECK(hipFuncGetAttributes(&attributes, kernel));
  const perf::Event event;
  HIP_LAUNCH(doNothing, 1, 1, stream, 0);
  HIPCHECK(hipEventRecord(event, stream));
  HIPCHECK(hipEventSynchronize(event));
}

void check(const Outcomes& outcomes) {
  constexpr const char* causes[] = {"did not run", "got a null pointer from malloc",
                                    "read back other bytes than it wrote"};
  for (unsigned thread = 0; thread < threads; ++thread) {
    if (outcomes.ofThread[thread] != allocated) {
      perf::failVerification("thread %u %s", thread, causes[outcomes.ofThread[thread]]);
    }
  }
}

template <size_t Bytes>
void measure(perf::Case& c) {
  heap::setHeapLimitOnce(heapBytes);
  const perf::Mapped<Outcomes> outcomes;
  const perf::Stream stream;
  prime(stream, perf::platform::kernelAddress(allocateZeroAndFree<Bytes>));
  c.expect([&] { *outcomes = {}; }, [&] { check(*outcomes); });
  c.timeOnHost([&] {
    HIP_LAUNCH(allocateZeroAndFree<Bytes>, 1, threads, stream, outcomes.get());
    HIPCHECK(hipStreamSynchronize(stream));
  });
}

long long microseconds(const perf::Result& result) {
  return static_cast<long long>(result.seconds.median * 1e6);
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(nullptr, [](perf::Suite& suite) {
    const auto first = suite.run({"device-heap", perf::axis("launch", "first").as("{}-launch")},
                                 [](perf::Case& c) {
                                   c.setCold();
                                   measure<123>(c);
                                 });
    if (first) {
      suite.print(perf::format("First Kernel Latency: %lld micro seconds", microseconds(*first)));
    }
    const auto second =
        suite.run({"device-heap", perf::axis("launch", "second").as("{}-launch")}, measure<1024>);
    if (second) {
      suite.print(perf::format("Second Kernel Latency: %lld micro seconds", microseconds(*second)));
    }
    if (perf::platform::isGpu && first && second && microseconds(*first) <= microseconds(*second)) {
      suite.fail("device-heap/verdict", "the first launch was not the slower one");
    }
  });
}
