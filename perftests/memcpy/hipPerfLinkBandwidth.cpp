// Measures the bandwidth between the host and the GPUs, and between GPUs, by copy engine and by
// kernel. It runs one transfer at a time, and several at once. It ends with copies on several
// streams, and with a round trip through a kernel.
//
// For several transfers at once, the figure is their total bytes over the time from their common
// start to the last end. The `link` cases are measured by support/transfers/link_bandwidth.h,
// because the doctor uses them too.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <algorithm>
#include <deque>

#include "../support/transfers/link_bandwidth.h"

namespace {

using transfers::host;
using transfers::Method;
using transfers::Route;

// --- Transfers across each link ---

struct Scenario {
  perf::Name name;
  std::vector<Route> routes;
  int gpusNeeded = 1;
  bool quick = true;
};

perf::Name named(const char* direction) { return {"link", perf::axis("direction", direction)}; }

// Returns a name such as "link/gpu0-to-gpu1", or "link/gpu0-and-gpu1" for both ways.
perf::Name namedPair(int from, int to, bool bothWays) {
  return {"link", perf::gpuAxis(from, "from").hidden(),
          perf::gpuAxis(to, "to").as(perf::format("gpu%d-%s-{}", from, bothWays ? "and" : "to")),
          perf::axis("ways", bothWays ? "both" : "one").hidden()};
}

std::vector<Scenario> scenarios() {
  const int self = perf::options().device;
  // With one GPU, the cases for two are still listed, and skipped.
  const int gpus = std::max(2, perf::deviceCount());
  std::vector<Route> inwards;
  std::vector<Route> outwards;
  std::vector<Route> ring;
  for (int gpu = 0; gpu < gpus; ++gpu) {
    inwards.push_back({host, gpu});
    outwards.push_back({gpu, host});
    ring.push_back({gpu, (gpu + 1) % gpus});
  }
  std::vector<Route> both = inwards;
  both.insert(both.end(), outwards.begin(), outwards.end());

  std::vector<Scenario> all = {
      {named("H2D"), {{host, self}}},
      {named("D2H"), {{self, host}}},
      {named("both"), {{host, self}, {self, host}}},
      {named("all-gpus/H2D"), inwards, 2, false},
      {named("all-gpus/D2H"), outwards, 2, false},
      {named("all-gpus/both"), both, 2, false},
      {named("all-gpus/ring"), ring, 2, false},
  };
  for (int b = 1; b < gpus; ++b) {
    for (int a = 0; a < b; ++a) {
      const bool quick = a == self || b == self;
      all.push_back({namedPair(a, b, false), {{a, b}}, 2, quick});
      all.push_back({namedPair(b, a, false), {{b, a}}, 2, quick});
      all.push_back({namedPair(a, b, true), {{a, b}, {b, a}}, 2, false});
    }
  }
  return all;
}

void runLinks(perf::Suite& suite) {
  for (const Scenario& scenario : scenarios()) {
    for (const Method method : {Method::engine, Method::kernel}) {
      // ROCm gives a copy of 16 KiB or less to a kernel, so --smoke needs more to reach an engine.
      for (const size_t bytes : suite.sizes({perf::gpuOrCpu(512_MiB, 2_MiB)}, 32_KiB)) {
        const perf::Name name = scenario.name.then(
            {perf::axis("method", method == Method::engine ? "engine" : "kernel"), bytes});
        suite.run(name.quickIf(scenario.quick), [&](perf::Case& c) {
          perf::skipUnless(perf::deviceCount() >= scenario.gpusNeeded, "needs two GPUs");
          transfers::measureRoutes(c, scenario.routes, method, bytes);
        });
      }
    }
  }
}

// --- Copies between pinned memory and one device, on several streams ---

// Each stream copies its own row of the buffers. The figures are for one copy on every stream.
void measureStreamCopies(perf::Case& c, const perf::Direction& direction, size_t count,
                         size_t bytes) {
  const perf::Shape shape = perf::Shape::aligned(bytes, count);
  const perf::Buffer src(direction.source, shape);
  const perf::Buffer dst(direction.destination, shape);
  std::deque<perf::Stream> streams;
  while (streams.size() < count) {
    streams.emplace_back(hipStreamNonBlocking);
  }
  const size_t rounds =
      perf::repeats(perf::gpuOrCpu(std::clamp<size_t>(64_MiB / shape.bytes(), 1, 32), 1));
  c.expectCopy(dst, src);
  c.setOperationsPerCall(rounds);
  c.timeOnHost([&] {
    for (size_t copy = 0; copy < rounds * count; ++copy) {
      const size_t row = copy % count;
      HIPCHECK(hipMemcpyAsync(dst.data<char>() + row * shape.pitch,
                              src.data<char>() + row * shape.pitch, bytes, direction.kind,
                              streams[row]));
    }
    for (const perf::Stream& stream : streams) {
      HIPCHECK(hipStreamSynchronize(stream));
    }
  });
}

void runStreamCopies(perf::Suite& suite) {
  using perf::Memory;
  constexpr perf::Direction directions[] = {
      {"H2D", hipMemcpyHostToDevice, Memory::pinned, Memory::device},
      {"D2H", hipMemcpyDeviceToHost, Memory::device, Memory::pinned}};
  const std::vector<size_t> sizes =
      suite.sizes({16_KiB, perf::gpuOrCpu(1_MiB, 32_KiB), perf::gpuOrCpu(32_MiB, 64_KiB)});
  for (const perf::Direction& direction : directions) {
    for (const size_t streams : {1, 4, 16}) {
      for (const size_t bytes : sizes) {
        const perf::Name name{"stream-copies", perf::axis("direction", direction.name),
                              perf::axis("streams", streams).as("{}-streams"), bytes};
        const bool quick = direction.source == Memory::pinned && streams == 4 && bytes == 16_KiB;
        suite.run(name.quickIf(quick).smokeIf(streams > 1),
                  [&](perf::Case& c) { measureStreamCopies(c, direction, streams, bytes); });
      }
    }
  }
}

// --- The smallest whole job: a copy to the device, a kernel, and a copy back ---

// Each thread inverts one word, so the kernel costs no more than reading and writing the data.
__global__ void invertBytes(unsigned char* dst, const unsigned char* src, size_t bytes) {
  const size_t word = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if ((word + 1) * sizeof(uint64_t) <= bytes) {
    reinterpret_cast<uint64_t*>(dst)[word] = ~reinterpret_cast<const uint64_t*>(src)[word];
    return;
  }
  for (size_t byte = word * sizeof(uint64_t); byte < bytes; ++byte) {
    dst[byte] = static_cast<unsigned char>(~src[byte]);
  }
}

void measureRoundTrip(perf::Case& c, perf::Memory hostMemory, size_t bytes) {
  constexpr unsigned threads = 256;
  const size_t blocks = perf::divideRoundingUp(bytes, threads * sizeof(uint64_t));
  const perf::Buffer hostIn(hostMemory, bytes);
  const perf::Buffer deviceIn(perf::Memory::device, bytes);
  const perf::Buffer deviceOut(perf::Memory::device, bytes);
  const perf::Buffer hostOut(hostMemory, bytes);
  const perf::Stream stream;
  const perf::Content pattern = perf::Content::newPattern();
  hostIn.fill(pattern);
  // Every stage is poisoned, or what the warm-up left there could hide a step that was lost.
  c.expectFill(deviceIn, pattern);
  c.expectFill(deviceOut, pattern.inverse());
  c.expectFill(hostOut, pattern.inverse());
  c.setTraffic({2 * bytes, perf::Path::link});
  c.setPoisonTwice();
  c.timeOnHost([&] {
    HIPCHECK(hipMemcpyAsync(deviceIn.data(), hostIn.data(), bytes, hipMemcpyHostToDevice, stream));
    HIP_LAUNCH(invertBytes, blocks, threads, stream, deviceOut.data<unsigned char>(),
               deviceIn.data<unsigned char>(), bytes);
    HIPCHECK(
        hipMemcpyAsync(hostOut.data(), deviceOut.data(), bytes, hipMemcpyDeviceToHost, stream));
    HIPCHECK(hipStreamSynchronize(stream));
  });
}

void runRoundTrips(perf::Suite& suite) {
  const std::vector<size_t> sizes =
      suite.sizes({16, 64_KiB, perf::gpuOrCpu(4_MiB, 128_KiB), perf::gpuOrCpu(128_MiB, 256_KiB)});
  for (const perf::Memory memory : {perf::Memory::pinned, perf::Memory::pageable}) {
    for (const size_t bytes : sizes) {
      const perf::Name name{"round-trip", perf::axis("memory", perf::nameOf(memory)), bytes};
      suite.run(name.quickIf(memory == perf::Memory::pinned && bytes == 64_KiB),
                [&](perf::Case& c) { measureRoundTrip(c, memory, bytes); });
    }
  }
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    runLinks(suite);
    runStreamCopies(suite);
    runRoundTrips(suite);
  });
}
