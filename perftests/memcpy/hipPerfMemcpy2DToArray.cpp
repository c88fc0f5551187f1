// Measures copies from a pitched buffer into an array, with hipMemcpy2DToArray and its Async form.
// A size given to `--sizes` is the width of a row.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/copies/copy_case.h"

using copies::Completion;
using copies::Copy;

constexpr copies::Api apis[] = {
    {"hipMemcpy2DToArray", Completion::nullStream,
     [](const Copy& c) {
       HIPCHECK(hipMemcpy2DToArray(c.array, 0, 0, c.src, c.shape.pitch, c.shape.width, c.shape.rows,
                                   c.kind));
     }},
    {"hipMemcpy2DToArrayAsync", Completion::queued,
     [](const Copy& c) {
       HIPCHECK(hipMemcpy2DToArrayAsync(c.array, 0, 0, c.src, c.shape.pitch, c.shape.width,
                                        c.shape.rows, c.kind, c.stream));
     }},
};

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    const auto directions = perf::directions({hipMemcpyHostToDevice, hipMemcpyDeviceToDevice});
    const auto shapes = copies::pitchedShapes(suite.sizes({16_KiB, 32_KiB, 64_KiB}));
    for (const copies::Api& api : apis) {
      copies::runAll(suite, api, directions, shapes, copies::toArray);
    }
  });
}
