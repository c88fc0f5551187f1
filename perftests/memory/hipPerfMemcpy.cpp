// Measures the microseconds per hipMemcpy for small copies from pageable memory to the device, made
// back to back.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/originals/passes.h"
#include "perf/perf.h"

namespace {

void measure(perf::Case& c, size_t bytes) {
  const perf::Buffer src(perf::Memory::pageable, bytes);
  const perf::Buffer dst(perf::Memory::device, bytes);
  // A pass makes enough copies for the one wait at its end not to matter.
  const size_t copies = originals::callsInPass(std::clamp<size_t>(64_MiB / bytes, 1, 512), bytes);
  c.expectCopy(dst, src);
  c.setOperationsPerCall(copies);
  c.timeOnHost([&] {
    for (size_t made = 0; made < copies; ++made) {
      HIPCHECK(hipMemcpy(dst.data(), src.data(), bytes, hipMemcpyHostToDevice));
    }
    HIPCHECK(hipDeviceSynchronize());
  });
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(perf::busAndIdBanner, [](perf::Suite& suite) {
    for (const size_t bytes : suite.sizes(perf::doubling(64, 8_KiB))) {
      if (const auto result = suite.run({"small-copy", perf::axis("direction", "H2D"),
                                         perf::axis("memory", "pageable"), bytes},
                                        [&](perf::Case& c) { measure(c, bytes); })) {
        suite.print(perf::format(
            "hipPerfMemcpy[%d] Host to Device copy took %g us for memory size of %zu Bytes",
            result->index, result->seconds.median * 1e6, bytes));
      }
    }
  });
}
