// Measures copies from an array into a pitched buffer, with hipMemcpy2DFromArray and its Async
// form. A size given to `--sizes` is the width of a row.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/copies/copy_case.h"

using copies::Completion;
using copies::Copy;

constexpr copies::Api apis[] = {
    {"hipMemcpy2DFromArray", Completion::nullStream,
     [](const Copy& c) {
       HIPCHECK(hipMemcpy2DFromArray(c.dst, c.shape.pitch, c.array, 0, 0, c.shape.width,
                                     c.shape.rows, c.kind));
     }},
    {"hipMemcpy2DFromArrayAsync", Completion::queued,
     [](const Copy& c) {
       HIPCHECK(hipMemcpy2DFromArrayAsync(c.dst, c.shape.pitch, c.array, 0, 0, c.shape.width,
                                          c.shape.rows, c.kind, c.stream));
     }},
};

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    const auto directions = perf::directions({hipMemcpyDeviceToHost, hipMemcpyDeviceToDevice});
    const auto shapes = copies::pitchedShapes(suite.sizes({16_KiB, 32_KiB, 64_KiB}));
    for (const copies::Api& api : apis) {
      copies::runAll(suite, api, directions, shapes, copies::fromArray);
    }
  });
}
