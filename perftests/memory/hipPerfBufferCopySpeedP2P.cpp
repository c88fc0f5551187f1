// Measures the time and bandwidth of copies for every ordered pair of GPUs, one way and both ways
// at once.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include "../support/peers/pair_tables.h"
#include "../support/peers/peer_copy.h"
#include "../support/peers/support_query.h"

namespace {

using namespace peers;

constexpr size_t defaultCopies = perf::gpuOrCpu(200, 4);
constexpr size_t mostKernelBlocks = 1 << 20;

constexpr Mode modes[] = {
    {Ways::one, Method::memcpy, Clock::host},    {Ways::one, Method::memcpy, Clock::events},
    {Ways::one, Method::kernel, Clock::host},    {Ways::one, Method::kernel, Clock::events},
    {Ways::both, Method::memcpy, Clock::events}, {Ways::both, Method::kernel, Clock::events},
};

// Returns the buffers and the stream for one direction. The stream is on the source's GPU.
Transfer transferOf(const Variant& variant, int from, int to) {
  return {{perf::Memory::device, from},
          {perf::Memory::device, to},
          variant.slots() * variant.bytes,
          from};
}

void enqueueCopy(const Variant& variant, const Transfer& transfer, size_t number) {
  perf::reportProgress();  // --iterations can make one pass longer than --timeout
  const size_t offset = number % variant.slots() * variant.bytes;
  char* dst = transfer.dst.data<char>() + offset;
  const char* src = transfer.src.data<char>() + offset;
  if (variant.mode.method == Method::kernel) {
    launchCopy(dst, src, variant.bytes, mostKernelBlocks, transfer.stream);
  } else {
    HIPCHECK(hipMemcpyAsync(dst, src, variant.bytes, hipMemcpyDeviceToDevice, transfer.stream));
  }
}

// Times the copies. `enqueue(n)` must queue n copies, all of which are complete once `stream` is.
void timeCopies(perf::Case& c, const Variant& variant, hipStream_t stream,
                const std::function<void(size_t)>& enqueue) {
  const auto complete = [&](size_t copies) {
    enqueue(copies);
    HIPCHECK(hipStreamSynchronize(stream));
  };
  perf::Traffic traffic = c.result().traffic;
  traffic.bytes /= variant.slots();
  c.setTraffic(traffic);
  c.setCounts({1, 1});
  c.setWarmUp([&] { complete(variant.slots()); });
  c.setOperationsPerCall(variant.copies);
  if (variant.mode.clock == Clock::host) {
    c.timeOnHost([&] { complete(variant.copies); });
    return;
  }
  // The gate is not used, because --iterations may ask for more copies than a stream can queue
  // while it is held back.
  c.setMayBlock();
  c.addFlag("ungated");
  c.timeOn(stream, [&] { enqueue(variant.copies); });
}

void measureOneWay(perf::Case& c, const Variant& variant) {
  const Transfer out = transferOf(variant, variant.from, variant.to);
  c.expectCopy(out.dst, out.src);
  timeCopies(c, variant, out.stream, [&](size_t copies) {
    for (size_t number = 0; number < copies; ++number) {
      enqueueCopy(variant, out, number);
    }
  });
}

// Two events that time one direction of a two-way copy, on that direction's own GPU.
struct Interval {
  explicit Interval(int device)
      : start(makeOn<perf::Event>(device, hipEventDefault)),
        stop(makeOn<perf::Event>(device, hipEventDefault)) {}

  double nanosecondsPer(size_t copies) const {
    HIPCHECK(hipEventSynchronize(stop));
    return 1e9 * perf::elapsedSeconds(start, stop) / static_cast<double>(copies);
  }

  const perf::Event start;
  const perf::Event stop;
};

// The clocks of two GPUs cannot be compared, so one stream has to time both directions. The return
// stream starts after an event of the outward stream, and the outward stream waits for the return
// stream at the end. It thus spans from the common start to the last end.
void measureBothWays(perf::Case& c, const Variant& variant) {
  const Transfer out = transferOf(variant, variant.from, variant.to);
  const Transfer back = transferOf(variant, variant.to, variant.from);
  const Interval outTime(out.device);
  const Interval backTime(back.device);
  c.expectCopy(out.dst, out.src);
  c.expectCopy(back.dst, back.src);
  timeCopies(c, variant, out.stream, [&](size_t copies) {
    HIPCHECK(hipEventRecord(outTime.start, out.stream));
    HIPCHECK(hipSetDevice(back.device));
    HIPCHECK(hipStreamWaitEvent(back.stream, outTime.start, 0));
    HIPCHECK(hipEventRecord(backTime.start, back.stream));
    // The directions are queued in turns, so that neither is done before the other is queued.
    for (size_t number = 0; number < copies; ++number) {
      for (const Transfer* transfer : {&out, &back}) {
        HIPCHECK(hipSetDevice(transfer->device));
        enqueueCopy(variant, *transfer, number);
      }
    }
    HIPCHECK(hipEventRecord(backTime.stop, back.stream));
    HIPCHECK(hipSetDevice(out.device));
    HIPCHECK(hipEventRecord(outTime.stop, out.stream));
    HIPCHECK(hipStreamWaitEvent(out.stream, backTime.stop, 0));
  });
  c.addMetric("out_ns", outTime.nanosecondsPer(variant.copies), "ns", perf::Better::lower);
  c.addMetric("back_ns", backTime.nanosecondsPer(variant.copies), "ns", perf::Better::lower);
}

void measure(perf::Case& c, const Variant& variant) {
  if (variant.mode.method == Method::kernel) {
    skipUnlessWholeItems(variant.bytes);
  }
  perf::PeerLinks links;
  links.open(variant.from, variant.to);
  const perf::DeviceScope scope(variant.from);
  (variant.mode.ways == Ways::one ? measureOneWay : measureBothWays)(c, variant);
}

perf::Name nameOf(const Variant& v) {
  return perf::Name{
      "p2p",
      v.mode.ways == Ways::one ? perf::axis("ways", "one").as("uni")
                               : perf::axis("ways", "both").as("bi"),
      perf::axis("method", v.mode.method == Method::kernel ? "kernel" : "hipMemcpyAsync"),
      perf::axis("clock", v.mode.clock == Clock::host ? "cpu-timed" : "gpu-timed"),
      perf::gpuAxis(v.from, "from").hidden(),
      perf::gpuAxis(v.to, "to").as(perf::format("gpu%d-{}", v.from)),
      v.bytes}
      .quickIf(v.from < 2 && v.to < 2 && (v.bytes == 256 || v.bytes == 1_MiB));
}

void runPair(perf::Suite& suite, Variant v, Matrices& matrices) {
  std::vector<size_t> ownSizes = perf::doubling(256, 256_MiB);
  ownSizes.insert(ownSizes.begin(), 64);
  bool announced = false;
  std::optional<std::string> refusal;
  for (const size_t bytes : suite.sizes(ownSizes)) {
    v.bytes = bytes;
    const auto result = suite.run(nameOf(v), [&](perf::Case& c) {
      refusal = refusalOf(v);
      perf::skipUnless(!refusal, "needs peer access");
      measure(c, v);
    });
    if (result) {
      if (!std::exchange(announced, true)) {
        suite.print(headingOf(v));
      }
      suite.print(lineOf(v, *result));
      matrices.add(v, *result);
    }
  }
  if (refusal) {
    suite.print(*refusal);
  }
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  // Here --iterations counts the copies of the one timed pass, and does not repeat that pass.
  const size_t copies = perf::takeIterationsOption().value_or(perf::repeats(defaultCopies));
  return perf::runOriginalSuite(nullptr, [copies](perf::Suite& suite) {
    for (const Mode& mode : modes) {
      Matrices matrices;
      for (int from = 0; from < perf::deviceCount(); ++from) {
        for (int to = 0; to < perf::deviceCount(); ++to) {
          runPair(suite, {mode, copies, from, to, 0}, matrices);
        }
      }
      matrices.print(suite, mode, copies);
    }
    runSupportQuery(suite);
  });
}
