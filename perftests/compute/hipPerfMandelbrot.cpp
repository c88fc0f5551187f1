// Measures the GFLOPS of a Mandelbrot kernel in single and double precision, plain and unrolled, on
// one stream and on two.
//
// The GFLOPS count 7 operations for each iteration. The three columns of a line are the views
// `whole`, `interior` and `edge`, and `-` marks a case that gave no figure.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <array>
#include <deque>

#include "../support/mandelbrot.h"

namespace {

using mandelbrot::View;

constexpr double operationsPerIteration = 7;

template <typename Real, bool unrolled>
void measure(perf::Case& c, const View& view, unsigned streamCount) {
  const unsigned side = perf::smokeOr(16, perf::gpuOrCpu(256, 32));
  const unsigned limit = perf::smokeOr(100, perf::gpuOrCpu(32768, 600));
  const std::vector<perf::Stream> streams(streamCount);
  std::deque<mandelbrot::Image<Real, unrolled>> images;
  while (images.size() < streamCount) {
    images.emplace_back(view, side);
  }
  double iterations = 0;
  for (const auto& image : images) {
    c.expect([&] { image.poison(); },
             [&] { iterations += static_cast<double>(image.verify(limit)); });
  }
  c.setCounts({1, 10});
  c.timeOnHost([&] {
    for (unsigned i = 0; i < streamCount; ++i) {
      images[i].launch(streams[i], limit);
    }
    for (const perf::Stream& stream : streams) {
      HIPCHECK(hipStreamSynchronize(stream));
    }
  });
  c.addMetric("work_flop", iterations * operationsPerIteration, "flop");
}

struct Variant {
  const char* name;
  void (*measure)(perf::Case& c, const View& view, unsigned streamCount);
};

constexpr std::array<View, 3> views = {mandelbrot::whole, mandelbrot::interior, mandelbrot::edge};
constexpr std::array<Variant, 4> variants = {{{"float", measure<float, false>},
                                              {"float_unroll", measure<float, true>},
                                              {"double", measure<double, false>},
                                              {"double_unroll", measure<double, true>}}};
constexpr size_t printedVariantOrder[] = {2, 3, 0, 1};

// The results of one variant, one for each view.
using Row = std::array<std::optional<perf::Result>, views.size()>;

void printRow(perf::Suite& suite, const Variant& variant, const Row& row) {
  std::string line = perf::format("%20s ", variant.name);
  bool hasFigure = false;
  for (const std::optional<perf::Result>& result : row) {
    line += result
                ? perf::format("%10g ", result->metric("work_flop") / result->seconds.median / 1e9)
                : perf::format("%10s ", "-");
    hasFigure = hasFigure || result;
  }
  if (hasFigure) {
    suite.print(line);
  }
}

void runTable(perf::Suite& suite, unsigned streamCount) {
  std::array<Row, variants.size()> rows;
  for (size_t k = 0; k < views.size() * variants.size(); ++k) {
    const View& view = views[k % views.size()];
    const Variant& variant = variants[k % variants.size()];
    const perf::Name name{"mandelbrot", perf::axis("kernel", variant.name),
                          perf::axis("view", view.name),
                          perf::axis("streams", streamCount).as("{}-streams")};
    rows[k % variants.size()][k % views.size()] =
        suite.run(name.smokeIf(streamCount > 1),
                  [&](perf::Case& c) { variant.measure(c, view, streamCount); });
  }
  suite.setHeading(
      perf::format("\nMeasured perf for kernels in GFLOPS on %u streams (s)\n", streamCount));
  for (const size_t variant : printedVariantOrder) {
    printRow(suite, variants[variant], rows[variant]);
  }
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(perf::busAndIdBanner, [](perf::Suite& suite) {
    runTable(suite, 1);
    runTable(suite, 2);
  });
}
