// Measures the linear copy calls that take their direction as an argument: hipMemcpy,
// hipMemcpyAsync and hipMemcpyWithStream.
//
// The last cases, named `advancing`, make up to 1024 small copies within the device, each on its
// own piece of a buffer of 128 MiB. The other cases copy the same bytes again and again.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/copies/bursts.h"
#include "../support/copies/copy_case.h"

using copies::Completion;
using copies::Copy;

constexpr copies::Api apis[] = {
    {"hipMemcpy", Completion::nullStream,
     [](const Copy& c) { HIPCHECK(hipMemcpy(c.dst, c.src, c.shape.width, c.kind)); }},
    {"hipMemcpyAsync", Completion::queued,
     [](const Copy& c) {
       HIPCHECK(hipMemcpyAsync(c.dst, c.src, c.shape.width, c.kind, c.stream));
     }},
    {"hipMemcpyWithStream", Completion::onReturn,
     [](const Copy& c) {
       HIPCHECK(hipMemcpyWithStream(c.dst, c.src, c.shape.width, c.kind, c.stream));
       if (perf::platform::copyWithStreamMayReturnEarly && c.kind == hipMemcpyDeviceToDevice) {
         HIPCHECK(hipStreamSynchronize(c.stream));
       }
     }},
};

static void measureAdvancing(perf::Case& c, const perf::Shape& pieces) {
  const perf::Buffer src(perf::Memory::device, pieces);
  const perf::Buffer dst(perf::Memory::device, pieces);
  const perf::Stream stream;
  c.expectCopy(dst, src);
  copies::timeBurst(c, stream, pieces.rows, [&] {
    for (size_t offset = 0; offset < pieces.bytesWithPadding(); offset += pieces.pitch) {
      HIPCHECK(hipMemcpyAsync(dst.data<char>() + offset, src.data<char>() + offset, pieces.width,
                              hipMemcpyDeviceToDevice, stream));
    }
  });
}

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    const auto shapes = copies::linearShapes(suite.sizes({4_KiB, 4_MiB, 16_MiB, 512_MiB}));
    for (const copies::Api& api : apis) {
      copies::runAll(suite, api, perf::allDirections(), shapes);
    }
    const perf::Direction withinDevice = perf::directions({hipMemcpyDeviceToDevice}).front();
    copies::runAdvancing(suite, perf::copyName("hipMemcpyAsync", withinDevice), measureAdvancing);
  });
}
