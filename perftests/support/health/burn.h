// The doctor's burn-in: matrix products at full power, beside a test of the free memory and
// copies across the link. Every result is checked, about once a second.
#pragma once

#include "memory_test.h"
#include "perf/detail/checkup.h"
#include "products.h"

namespace health {

// Sends a new pattern to the host and back again, whenever the last one has arrived.
class LinkLoad {
 public:
  void enqueueIfIdle() {
    if (!HIP_IS_READY(hipStreamQuery(stream_))) {
      return;
    }
    const perf::Content content = perf::Content::newPattern();
    Patterns::write(stream_, sent_, bytes_, content);
    HIPCHECK(hipMemcpyAsync(host_.data(), sent_.data(), bytes_, hipMemcpyDeviceToHost, stream_));
    HIPCHECK(hipMemcpyAsync(back_.data(), host_.data(), bytes_, hipMemcpyHostToDevice, stream_));
    patterns_.check(stream_, back_, sent_, bytes_, content);
    movedBytes += 2.0 * static_cast<double>(bytes_);
  }

  void verify() const { patterns_.verify("data that crossed the link"); }

  double movedBytes = 0;

 private:
  const size_t bytes_ = perf::smokeOr(16_KiB, perf::gpuOrCpu(64_MiB, 16_KiB));
  const perf::Stream stream_{};
  const perf::Allocation sent_{perf::Memory::device, bytes_};
  const perf::Allocation back_{perf::Memory::device, bytes_};
  const perf::Allocation host_{perf::Memory::pinned, bytes_};
  Patterns patterns_;
};

// Keeps a few steps queued for this long, and returns the seconds that one step took. `underLoad`
// is called near the end, while the GPU still works.
inline double repeatFor(double seconds, hipStream_t stream, const perf::Action& enqueueStep,
                        const perf::Action& underLoad) {
  const perf::Event done[3] = {perf::Event(hipEventDisableTiming),
                               perf::Event(hipEventDisableTiming),
                               perf::Event(hipEventDisableTiming)};
  const double start = CPerfCounter::Now();
  size_t steps = 0;
  while (steps < 2 || (!perf::options().smoke && CPerfCounter::Now() - start < seconds)) {
    const perf::Event& event = done[steps++ % std::size(done)];
    if (steps > std::size(done)) {
      HIPCHECK(hipEventSynchronize(event));
    }
    enqueueStep();
    HIPCHECK(hipEventRecord(event, stream));
    perf::reportProgress();
  }
  underLoad();
  HIPCHECK(hipStreamSynchronize(stream));
  return (CPerfCounter::Now() - start) / static_cast<double>(steps);
}

// Splits the rates into five spans, and returns the slowest span's median as a share of the
// fastest's.
inline double keptShare(std::vector<double> rates) {
  std::vector<double> medians;
  for (size_t span = 0; span < 5; ++span) {
    const auto first = rates.begin() + static_cast<ptrdiff_t>(rates.size() * span / 5);
    const auto last = rates.begin() + static_cast<ptrdiff_t>(rates.size() * (span + 1) / 5);
    if (first != last) {
      std::sort(first, last);
      medians.push_back(first[(last - first) / 2]);
    }
  }
  const auto [least, most] = std::minmax_element(medians.begin(), medians.end());
  return *least / *most;
}

// Each sample is one stretch of the burn, and its time is that of one product.
inline void measureBurn(perf::Case& c, perf::CheckupHooks& hooks) {
  perf::skipUnless(!perf::memoryShare().isPartial, "another process has the GPU or its memory");
  const double seconds = *perf::options().burnSeconds;
  const auto stretches =
      perf::smokeOr(1, static_cast<size_t>(std::clamp(std::ceil(seconds), 5.0, 600.0)));
  const perf::Stream stream;
  Products products(stream, perf::platform::openMatrixLibrary(stream, perf::device().architecture));
  LinkLoad link;
  // A burn is long, so it leaves room for a display.
  MemoryTest memory(freeBytesToTest(c) / 16 * 15);

  size_t steps = 0;
  const auto enqueueStep = [&] {
    products.enqueue();
    products.enqueueCheck();
    if (steps++ % perf::repeats(perf::gpuOrCpu(6, 1)) == 0) {
      memory.enqueueStep(stream);
    }
    link.enqueueIfIdle();
  };
  const auto verify = [&] {
    products.verify();
    memory.verify();
    link.verify();
  };

  std::vector<double> rates;
  const perf::FixedSamples fixed(stretches);
  hooks.startBurn(products.method());
  c.expect([] {}, verify);
  c.timeCustom([&] {
    const double secondsEach = repeatFor(seconds / static_cast<double>(stretches), stream,
                                         enqueueStep, [&] { hooks.readSensors(); });
    hooks.noteBurnRate(rates.emplace_back(products.operations() / secondsEach / 1e12));
    verify();
    return secondsEach;
  });

  // The same products with nothing beside them show what the checks and the traffic cost.
  const double bareSeconds = repeatFor(
      std::min(seconds / 10, 2.0), stream, [&] { products.enqueue(); },
      [&] { products.enqueueCheck(); });
  verify();
  const double secondsEach = c.result().seconds.median;
  c.addMetric("teraflops", products.operations() / secondsEach / 1e12, "TFLOP/s",
              perf::Better::higher);
  c.addMetric("kept_percent", 100 * keptShare(rates));
  c.addMetric("bare_loop_percent", 100 * bareSeconds / secondsEach);
  c.addMetric("memory_patterns", static_cast<double>(memory.patterns()));
  c.addMetric("link_gb_per_s", link.movedBytes / seconds / 1e9, "GB/s");
}

}  // namespace health
