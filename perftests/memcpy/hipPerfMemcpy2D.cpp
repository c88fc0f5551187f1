// Measures hipMemcpy2D and hipMemcpy2DAsync between pitched buffers. A size given to `--sizes` is
// the width of a row.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/copies/copy_case.h"

using copies::Completion;
using copies::Copy;

constexpr copies::Api apis[] = {
    {"hipMemcpy2D", Completion::nullStream,
     [](const Copy& c) {
       HIPCHECK(hipMemcpy2D(c.dst, c.shape.pitch, c.src, c.shape.pitch, c.shape.width, c.shape.rows,
                            c.kind));
     }},
    {"hipMemcpy2DAsync", Completion::queued,
     [](const Copy& c) {
       HIPCHECK(hipMemcpy2DAsync(c.dst, c.shape.pitch, c.src, c.shape.pitch, c.shape.width,
                                 c.shape.rows, c.kind, c.stream));
     }},
};

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    const auto shapes = copies::pitchedShapes(suite.sizes({16_KiB, 16_MiB, 64_MiB}));
    for (const copies::Api& api : apis) {
      copies::runAll(suite, api, perf::allDirections(), shapes);
    }
  });
}
