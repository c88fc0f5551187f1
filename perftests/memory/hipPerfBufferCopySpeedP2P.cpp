// Measures the time and bandwidth of copies for every ordered pair of GPUs, one way and both ways
// at once.
//
// A GPU is paired with itself too. Here --iterations is the number of copies in the one timed pass.
// The bandwidth of both ways is their bytes over the time from their common start to the later end,
// because a sum of the two rates is right only if they overlap fully. The program ends with the
// pairs that have peer access.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <algorithm>
#include <utility>

#include "../support/peer_copy.h"

namespace {

using namespace peers;

constexpr size_t defaultCopies = perf::gpuOrCpu(200, 4);
constexpr size_t mostKernelBlocks = 1 << 20;

// Successive copies use successive parts of buffers of up to this size. Small copies need less, so
// within one GPU their data may stay in the cache.
constexpr size_t mostBufferBytes = 512_MiB;

enum class Ways { one, both };
enum class Method { memcpy, kernel };
enum class Clock { host, events };

struct Mode {
  Ways ways;
  Method method;
  Clock clock;

  const char* methodLabel() const {
    return method == Method::kernel ? "copy kernel" : "hipMemcpyAsync()";
  }
  const char* clockLabel() const { return clock == Clock::host ? "CPU" : "GPU"; }
};

constexpr Mode modes[] = {
    {Ways::one, Method::memcpy, Clock::host},    {Ways::one, Method::memcpy, Clock::events},
    {Ways::one, Method::kernel, Clock::host},    {Ways::one, Method::kernel, Clock::events},
    {Ways::both, Method::memcpy, Clock::events}, {Ways::both, Method::kernel, Clock::events},
};

struct Variant {
  Mode mode;
  size_t copies;
  int from;
  int to;
  size_t bytes;

  // Returns the number of parts in each buffer. That many copies cover the buffers once.
  size_t slots() const { return std::clamp<size_t>(mostBufferBytes / bytes, 1, copies); }
};

// --- The copies ---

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

// --- The printed tables ---

// Returns the line to print in place of a pair's table, if the pair has no peer access.
std::optional<std::string> refusalOf(const Variant& v) {
  const auto reaches = [](int from, int to) { return from == to || perf::canAccessPeer(from, to); };
  if (!reaches(v.from, v.to)) {
    return v.mode.ways == Ways::one
               ? perf::format("Gpu%d cannot access Gpu%d, Skipped", v.from, v.to)
               : perf::format("currentGpu %d cannot access peerGpu %d", v.from, v.to);
  }
  if (v.mode.ways == Ways::both && !reaches(v.to, v.from)) {
    return perf::format("peerGpu %d cannot access currentGpu %d", v.to, v.from);
  }
  return std::nullopt;
}

std::string kibibytesText(size_t bytes) {
  return perf::format("%.10g", static_cast<double>(bytes) / 1_KiB);
}

std::string headingOf(const Variant& v) {
  const std::string how = perf::format("by %s, Timing %s, Iterations %zu\n", v.mode.methodLabel(),
                                       v.mode.clockLabel(), v.copies);
  const std::string columns = "Time(ms)       Bandwidth(GB/s)";
  if (v.mode.ways == Ways::one) {
    return perf::format("Uni: Gpu%d -> Gpu%d ", v.from, v.to) + how + "Size(KB)          " +
           columns;
  }
  return perf::format("Bi: Gpu%d <-> Gpu%d ", v.from, v.to) + how +
         perf::format("Gpu%d -> Gpu%d%41s**      Gpu%d -> Gpu%d\n", v.from, v.to, "", v.to,
                      v.from) +
         "Size(KB)          " + columns + "             " + columns;
}

std::string lineOf(const Variant& v, const perf::Result& result) {
  const auto figures = [&](double nanoseconds) {
    return perf::format("%-9.6f,        %.8f", nanoseconds / 1e6,
                        static_cast<double>(v.bytes) / nanoseconds);
  };
  return perf::format("%8s,         ", kibibytesText(v.bytes).c_str()) +
         (v.mode.ways == Ways::one ? figures(1e9 * result.seconds.median)
                                   : figures(result.metric("out_ns")) + ",              " +
                                         figures(result.metric("back_ns")));
}

// Collects and prints the time table and the bandwidth table that end each mode. They show the
// largest size that was measured.
class Matrices {
 public:
  void add(const Variant& v, const perf::Result& result) {
    if (v.bytes > bytes_) {
      bytes_ = v.bytes;
      cells_.assign(gpus_ * gpus_, std::nullopt);
    }
    if (v.bytes == bytes_) {
      const double nanoseconds = v.mode.ways == Ways::one
                                     ? 1e9 * result.seconds.median
                                     : (result.metric("out_ns") + result.metric("back_ns")) / 2;
      cells_[v.from * gpus_ + v.to] = {nanoseconds / 1e6, result.bytesPerSecond() / 1e9};
    }
  }

  void print(perf::Suite& suite, const Mode& mode, size_t copies) const {
    if (cells_.empty()) {
      return;
    }
    for (const auto& [title, figure] :
         {std::pair("Time Table(ms)", &Cell::milliseconds),
          std::pair("Bandwith Table(GB/s)", &Cell::gigabytesPerSecond)}) {
      suite.print(perf::format("%s %s %s, Timing %s, Data %s KB, Iterations %zu",
                               mode.ways == Ways::one ? "Unidirectional" : "Bidirectional",
                               mode.methodLabel(), title, mode.clockLabel(),
                               kibibytesText(bytes_).c_str(), copies));
      suite.print(tableOf(figure));
    }
  }

 private:
  struct Cell {
    double milliseconds;
    double gigabytesPerSecond;
  };

  std::string tableOf(double Cell::*figure) const {
    std::string header = "   ";
    std::string rows;
    for (size_t from = 0; from < gpus_; ++from) {
      header += perf::format("%9zu ", from);
      rows += perf::format("\n%6zu ", from);
      for (size_t to = 0; to < gpus_; ++to) {
        const std::optional<Cell>& cell = cells_[from * gpus_ + to];
        rows += cell ? perf::format("%8.6f ", (*cell).*figure) : "     n/a ";
      }
    }
    return header + rows;
  }

  size_t gpus_ = perf::deviceCount();
  size_t bytes_ = 0;
  std::vector<std::optional<Cell>> cells_;
};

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

// --- The list of the GPUs that each GPU can reach ---

struct Reach {
  int from;
  int to;
  bool possible;
};

std::vector<Reach> queryAllPairs() {
  int gpus = 0;
  HIPCHECK(hipGetDeviceCount(&gpus));
  std::vector<Reach> answers;
  for (int from = 0; from < gpus; ++from) {
    for (int to = 0; to < gpus; ++to) {
      if (to != from) {
        answers.push_back({from, to, perf::canAccessPeer(from, to)});
      }
    }
  }
  return answers;
}

void verifyAccessOpens(const std::vector<Reach>& answers) {
  for (const Reach& reach : answers) {
    if (reach.possible) {
      const perf::PeerAccess trial(reach.from, reach.to);
    }
  }
}

std::string peersOf(const std::vector<Reach>& answers, int gpu, bool possible) {
  std::string list;
  for (const Reach& reach : answers) {
    if (reach.from == gpu && reach.possible == possible) {
      list += perf::format("gpu#%d ", reach.to);
    }
  }
  return list.empty() ? "NONE " : list;
}

// Runs the case and prints the lists. Its figure is the time that the queries take, and appears
// only in the result file.
void runSupportQuery(perf::Suite& suite) {
  std::vector<Reach> answers;
  const auto result = suite.run({"p2p", perf::axis("method", "support-query")}, [&](perf::Case& c) {
    c.expect([&] { answers.clear(); }, [&] { verifyAccessOpens(answers); });
    c.timeOnHost([&] { answers = queryAllPairs(); });
  });
  if (!result) {
    return;
  }
  suite.print(perf::format("Total no. of  available gpu #%d\n", perf::deviceCount()));
  for (int gpu = 0; gpu < perf::deviceCount(); ++gpu) {
    suite.print(perf::format("for gpu#%d %s", gpu, perf::device(gpu).name.c_str()));
    suite.print("    peer2peer supported : " + peersOf(answers, gpu, true));
    suite.print("    peer2peer not supported : " + peersOf(answers, gpu, false) + "\n");
  }
  suite.print(
      "\nNote: For non-supported peer2peer devices, memcopy will use/follow the normal behaviour "
      "(GPU1-->host then host-->GPU2)\n\n");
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
