// Measures the bandwidth of hipMemcpy2DAsync on a square of bytes, between every two kinds of
// buffer: device, pageable, pinned and registered.
//
// The square is the largest that fits in the size. The rate counts the bytes of that square, which
// may be fewer than the size that the line prints.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/originals/buffer_copy.h"

namespace {

using perf::Buffer;

// Every row has padding, or the runtime could treat the square as one linear copy.
perf::Shape paddedSquare(size_t nominalBytes) {
  const size_t side = originals::sideOfSquare(nominalBytes);
  return {side, side, perf::roundUp(side + 1, 256)};
}

constexpr originals::Program program = {
    "buffer-copy-rect",
    "HIPPerfBufferCopyRectSpeed",
    paddedSquare,
    [](const Buffer& dst, const Buffer& src) {
      HIPCHECK(hipMemcpy2D(dst.data(), dst.pitch(), src.data(), src.pitch(), src.shape().width,
                           src.shape().rows, hipMemcpyDefault));
    },
    [](const Buffer& dst, const Buffer& src) {
      HIPCHECK(hipMemcpy2DAsync(dst.data(), dst.pitch(), src.data(), src.pitch(), src.shape().width,
                                src.shape().rows, hipMemcpyDefault, nullptr));
    },
};

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(perf::setDeviceBanner, [](perf::Suite& suite) {
    originals::runBufferCopies(
        suite, program,
        suite.sizes({4_KiB, 8_KiB, 64_KiB, 256_KiB, 1_MiB, 4_MiB, 16_MiB, 16_MiB + 10}));
  });
}
