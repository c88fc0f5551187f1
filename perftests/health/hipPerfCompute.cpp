// Measures arithmetic with known results. The `arithmetic` cases run fused multiply-adds on every
// compute unit, set their rate against units x lanes x clock, and name a unit that is slow or
// wrong. The `products` cases multiply bf16 matrices, by cuBLAS or rocBLAS and by our own kernel.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include "../support/health/arithmetic.h"
#include "../support/health/products.h"

namespace {

void measureProducts(perf::Case& c, bool usesLibrary) {
  const perf::Stream stream;
  auto library = usesLibrary
                     ? perf::platform::openMatrixLibrary(stream, perf::device().architecture)
                     : nullptr;
  perf::skipUnless(library || !usesLibrary, "needs cuBLAS or rocBLAS, with bf16 for this GPU");
  health::Products products(stream, std::move(library));
  c.expect([&] { products.poison(); },
           [&] {
             products.enqueueCheck();
             products.verify();
           });
  c.setMayBlock();
  c.timeOn(stream, [&] { products.enqueue(); });
  c.addMetric("teraflops", products.operations() / c.result().seconds.median / 1e12, "TFLOP/s",
              perf::Better::higher);
}

perf::Name arithmetic(const char* precision) {
  return {"arithmetic", perf::axis("precision", precision)};
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    suite.run(arithmetic("fp32"), health::measureArithmetic<float>);
    suite.run(arithmetic("fp64").quickIf(false), health::measureArithmetic<double>);
    for (const bool usesLibrary : {true, false}) {
      const perf::Name name{"products", perf::axis("by", usesLibrary ? "library" : "own-kernel")};
      suite.run(name.quickIf(false), [&](perf::Case& c) { measureProducts(c, usesLibrary); });
    }
  });
}
