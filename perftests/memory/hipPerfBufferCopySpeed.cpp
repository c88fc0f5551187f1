// Measures the bandwidth of hipMemcpyAsync between every two kinds of buffer: device, pageable,
// pinned and registered.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/originals/buffer_copy.h"

using perf::Buffer;

constexpr originals::Program program = {
    "buffer-copy",
    "HIPPerfBufferCopySpeed",
    [](size_t bytes) { return perf::Shape(bytes); },
    [](const Buffer& dst, const Buffer& src) {
      HIPCHECK(hipMemcpy(dst.data(), src.data(), src.bytes(), hipMemcpyDefault));
    },
    [](const Buffer& dst, const Buffer& src) {
      HIPCHECK(hipMemcpyAsync(dst.data(), src.data(), src.bytes(), hipMemcpyDefault, nullptr));
    },
};

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(perf::setDeviceBanner, [](perf::Suite& suite) {
    originals::runBufferCopies(
        suite, program,
        suite.sizes({4_KiB, 8_KiB, 64_KiB, 256_KiB, 512_KiB, 1_MiB, 4_MiB, 16_MiB, 16_MiB + 10}));
  });
}
