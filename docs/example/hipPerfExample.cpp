/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include "perf/perf.h"

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    for (const size_t bytes : suite.sizes({4_KiB, 4_MiB})) {
      const perf::Name name{"example", perf::axis("direction", "H2D"),
                            perf::axis("memory", "registered"), bytes};
      suite.run(name, [&](perf::Case& c) {
        const perf::Buffer src(perf::Memory::registered, bytes);
        const perf::Buffer dst(perf::Memory::device, bytes);
        const perf::Stream stream;
        c.expectCopy(dst, src);
        c.timeOn(stream, [&] {
          HIPCHECK(hipMemcpyAsync(dst.data(), src.data(), bytes, hipMemcpyHostToDevice, stream));
        });
      });
    }
  });
}
