// Says in a few seconds whether a GPU is healthy. It tests all the free memory and every compute
// unit, and measures the memory, the links, launches, overlap and allocation as the other programs
// do. It reads the machine's set-up, and judges each of these. --burn adds a time at full power.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include "../support/bandwidth.h"
#include "../support/calls/device_blocks.h"
#include "../support/calls/launch_latency.h"
#include "../support/copy_with_compute.h"
#include "../support/health/arithmetic.h"
#include "../support/health/burn.h"
#include "../support/transfers/link_bandwidth.h"
#include "perf/detail/checkup.h"

// The checks in src/doctor/ find these cases by their names.
namespace {

using perf::Case;
using transfers::host;

// Opening a GPU takes time, and a node of partitioned cards can have 64.
constexpr int mostPeers = 7;

perf::Name nameOf(const char* check, const char* variant = "") {
  return {"doctor", perf::axis("check", check), perf::axis("variant", variant)};
}

// The buffer must be many times the largest cache, and still fit on a small card.
size_t memoryBytes() {
  const size_t room = perf::roundUp(perf::freeDeviceBytes() / 2 + 1, 1_MiB);
  return perf::smokeOr(80_KiB, std::min(perf::gpuOrCpu(2_GiB, 2_MiB), room));
}

// This size fills the fastest link, and crosses one that has fallen back to a single lane in time.
size_t linkBytes() { return perf::smokeOr(32_KiB, perf::gpuOrCpu(64_MiB, 1_MiB)); }

void measureLink(Case& c, const std::vector<transfers::Route>& routes,
                 const perf::Action& underLoad = nullptr) {
  transfers::measureRoutes(c, routes, transfers::Method::engine, linkBytes(), underLoad);
}

// The host platform's link has no limit of its own. It is set against this copy instead.
void measureCpuCopy(Case& c) {
  const perf::Buffer src(perf::Memory::pinned, linkBytes());
  const perf::Buffer dst(perf::Memory::pinned, linkBytes());
  const perf::Stream stream;
  c.expectCopy(dst, src);
  c.setBatch(1);
  c.timeOn(stream, [&] {
    HIPCHECK(hipMemcpyAsync(dst.data(), src.data(), dst.bytes(), hipMemcpyHostToHost, stream));
  });
}

void measureAllocation(Case& c) {
  calls::DeviceBlocks block(1, perf::smokeOr(4_KiB, perf::gpuOrCpu(16_MiB, 64_KiB)));
  calls::measureMalloc(c, block);
}

void declare(perf::Suite& suite, perf::CheckupHooks& hooks) {
  // The burn comes first, so that the other checks meet a hot card.
  if (perf::options().burnSeconds) {
    suite.run(nameOf("burn"), [&](Case& c) { health::measureBurn(c, hooks); });
    if (suite.measuring()) {
      hooks.endBurn();
    }
  }
  const auto readLink = [&] { hooks.readLink(); };
  const int self = perf::options().device;
  suite.run(nameOf("memory", "read"), [](Case& c) { bandwidth::measureRead(c, memoryBytes()); });
  suite.run(nameOf("memory", "write"), [](Case& c) { bandwidth::measureWrite(c, memoryBytes()); });
  suite.run(nameOf("link", "H2D"), [&](Case& c) { measureLink(c, {{host, self}}, readLink); });
  suite.run(nameOf("link", "D2H"), [&](Case& c) { measureLink(c, {{self, host}}); });
  suite.run(nameOf("link", "both"), [&](Case& c) { measureLink(c, {{host, self}, {self, host}}); });
  suite.run(nameOf("launch", "call"), [](Case& c) { calls::measureEnqueue(c, 1); });
  suite.run(nameOf("launch", "round-trip"),
            [](Case& c) { calls::measureRoundTrip(c, calls::streamSynchronize); });
  for (const size_t streams : {1, 2}) {
    suite.run(nameOf("overlap", streams == 1 ? "one-stream" : "two-streams"),
              [&](Case& c) { overlap::measureCopyWithCompute(c, /*upwards=*/true, streams); });
  }
  suite.run(nameOf("allocation"), measureAllocation);
  if (!perf::platform::isGpu) {
    suite.run(nameOf("cpu-copy"), measureCpuCopy);
  }
  for (int step = 1; step <= std::min(perf::deviceCount() - 1, mostPeers); ++step) {
    const int peer = (self + step) % perf::deviceCount();
    suite.run(nameOf("peer").then({perf::gpuAxis(peer)}), [&](Case& c) {
      perf::selectOrSkip(peer);
      HIPCHECK(hipSetDevice(self));
      measureLink(c, {{self, peer}});
    });
  }
  suite.run(nameOf("memory-test").quickIf(false), health::measureFreeMemory);
  suite.run(nameOf("compute", "fp32").quickIf(false), health::measureArithmetic<float>);
  suite.run(nameOf("compute", "fp64").quickIf(false), health::measureArithmetic<double>);
}

}  // namespace

int main(int argc, char* argv[]) {
  perf::useDoctorsOptions();
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runCheckup(declare);
}
