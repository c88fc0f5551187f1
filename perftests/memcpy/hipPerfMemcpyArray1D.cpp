// Measures copies between host memory and an array of one row, with hipMemcpyHtoA and
// hipMemcpyAtoH.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/copies/copy_case.h"

using copies::Completion;
using copies::Copy;

constexpr copies::Api toArray = {"hipMemcpyHtoA", Completion::nullStream, [](const Copy& c) {
                                   HIPCHECK(hipMemcpyHtoA(c.array, 0, c.src, c.shape.width));
                                 }};
constexpr copies::Api fromArray = {"hipMemcpyAtoH", Completion::nullStream, [](const Copy& c) {
                                     HIPCHECK(hipMemcpyAtoH(c.dst, c.array, 0, c.shape.width));
                                   }};

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    const auto shapes = copies::linearShapes(suite.sizes({2_KiB, 4_KiB, 16_KiB}));
    copies::runAll(suite, toArray, perf::directions({hipMemcpyHostToDevice}), shapes,
                   copies::toArray);
    copies::runAll(suite, fromArray, perf::directions({hipMemcpyDeviceToHost}), shapes,
                   copies::fromArray);
  });
}
