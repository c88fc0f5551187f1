// Measures the linear copy calls that have their direction in their name: hipMemcpyHtoD,
// hipMemcpyDtoH, hipMemcpyDtoD and their Async forms.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/copies/copy_case.h"

using copies::Completion;
using copies::Copy;

constexpr copies::OneWayApi apis[] = {
    {hipMemcpyHostToDevice,
     {"hipMemcpyHtoD", Completion::nullStream,
      [](const Copy& c) { HIPCHECK(hipMemcpyHtoD(c.dst, c.src, c.shape.width)); }}},
    {hipMemcpyHostToDevice,
     {"hipMemcpyHtoDAsync", Completion::queued,
      [](const Copy& c) { HIPCHECK(hipMemcpyHtoDAsync(c.dst, c.src, c.shape.width, c.stream)); }}},
    {hipMemcpyDeviceToHost,
     {"hipMemcpyDtoH", Completion::nullStream,
      [](const Copy& c) { HIPCHECK(hipMemcpyDtoH(c.dst, c.src, c.shape.width)); }}},
    {hipMemcpyDeviceToHost,
     {"hipMemcpyDtoHAsync", Completion::queued,
      [](const Copy& c) { HIPCHECK(hipMemcpyDtoHAsync(c.dst, c.src, c.shape.width, c.stream)); }}},
    {hipMemcpyDeviceToDevice,
     {"hipMemcpyDtoD", Completion::nullStream,
      [](const Copy& c) { HIPCHECK(hipMemcpyDtoD(c.dst, c.src, c.shape.width)); }}},
    {hipMemcpyDeviceToDevice,
     {"hipMemcpyDtoDAsync", Completion::queued,
      [](const Copy& c) { HIPCHECK(hipMemcpyDtoDAsync(c.dst, c.src, c.shape.width, c.stream)); }}},
};

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    const auto shapes = copies::linearShapes(suite.sizes({4_KiB, 4_MiB, 16_MiB}));
    for (const copies::OneWayApi& direct : apis) {
      copies::runAll(suite, direct.api, perf::directions({direct.kind}), shapes);
    }
  });
}
