// Measures the microseconds per dispatch of a kernel that does nothing, with an event recorded
// before and after each dispatch.
//
// The host waits after every so many dispatches (`wait_every`), or only at the end. The cases
// without a warm-up are measured once and flagged `cold`. The original program measures its first
// row twice, so the second has the axis `run=again`.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include "perf/perf.h"

namespace {

constexpr unsigned waitAtEnd = 0;

struct Row {
  unsigned dispatches;
  unsigned waitEvery;
};

constexpr Row rows[] = {
    {1, waitAtEnd},     {1, waitAtEnd},      {10, 1},      {10, waitAtEnd}, {100, 1},
    {100, 10},          {100, waitAtEnd},    {1000, 1},    {1000, 10},      {1000, 100},
    {1000, waitAtEnd},  {10000, 1},          {10000, 10},  {10000, 100},    {10000, 1000},
    {10000, waitAtEnd}, {100000, 1},         {100000, 10}, {100000, 100},   {100000, 1000},
    {100000, 10000},    {100000, waitAtEnd},
};

struct Mode {
  bool sleep;
  bool warmUp;
};

constexpr Mode modes[] = {{false, false}, {false, true}, {true, false}, {true, true}};

// Only the last dispatch of a pass gets a ticket to write, to keep the others empty. Kernels in a
// stream run in order, so finding that ticket shows that they all ran.
__global__ void dispatchedKernel(long long* receipt, long long ticket) {
  if (ticket != 0 && threadIdx.x == 0) {
    *receipt = ticket;
  }
}

void measure(perf::Case& c, const Mode& mode, const Row& row) {
  const perf::Allocation receipt(perf::Memory::device, sizeof(long long));
  const perf::Event start;
  const perf::Event stop;
  // The tickets start at the clock's value, which no memory holds yet. So the receipt needs no
  // poison, which would be device work before a cold case.
  auto ticket = static_cast<long long>(CPerfCounter::Now() * 1e9);

  const auto dispatch = [&](bool last) {
    HIPCHECK(hipEventRecord(start, nullptr));
    HIP_LAUNCH(dispatchedKernel, 1, 64, nullptr, receipt.data<long long>(), last ? ++ticket : 0);
    HIPCHECK(hipEventRecord(stop, nullptr));
  };
  const auto wait = [&] {
    if (mode.sleep) {
      HIPCHECK(hipDeviceSynchronize());
    } else {
      while (!HIP_IS_READY(hipEventQuery(stop))) {
      }
    }
  };

  if (mode.warmUp) {
    c.setCounts({1, std::nullopt});
    c.setWarmUp([&] {
      dispatch(false);
      HIPCHECK(hipDeviceSynchronize());
    });
  } else {
    c.setCold();
  }
  c.expect([] {},
           [&] {
             long long received = 0;
             HIPCHECK(hipMemcpy(&received, receipt.data(), sizeof received, hipMemcpyDeviceToHost));
             if (received != ticket) {
               perf::failVerification("the last dispatch did not run");
             }
           });
  c.setOperationsPerCall(row.dispatches);
  c.timeOnHost([&] {
    for (unsigned done = 1; done <= row.dispatches; ++done) {
      dispatch(done == row.dispatches);
      if (row.waitEvery != waitAtEnd && done % row.waitEvery == 0) {
        wait();
      }
    }
    wait();
  });
}

perf::Name nameOf(const Mode& mode, const Row& row) {
  const bool repeatsFirstRow = &row == &rows[1];
  return perf::Name{"dispatch",
                    perf::axis("wait", mode.sleep ? "sleep" : "spin"),
                    perf::axis("start", mode.warmUp ? "warm" : "cold"),
                    perf::axis("dispatches", row.dispatches),
                    row.waitEvery == waitAtEnd
                        ? perf::axis("when", "wait-at-end")
                        : perf::axis("wait_every", row.waitEvery).as("wait-every-{}"),
                    perf::axis("run", repeatsFirstRow ? "again" : "")}
      .quickIf(row.dispatches <= 100)
      .smokeIf(row.dispatches > 1 || repeatsFirstRow);
}

std::string lineOf(const Mode& mode, const Row& row, const perf::Result& result) {
  const std::string waiting =
      row.waitEvery == waitAtEnd
          ? perf::format("(%-5s)             ", mode.sleep ? "sleep" : "spin")
          : perf::format("%s every %5u", mode.sleep ? "sleeping" : "spinning", row.waitEvery);
  return perf::format("HIPPerfDispatchSpeed[%3d] %7u dispatches %s %6s (us/disp) %f", result.index,
                      row.dispatches, waiting.c_str(), mode.warmUp ? "warmup" : "",
                      result.seconds.median * 1e6);
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(perf::setDeviceBanner, [](perf::Suite& suite) {
    for (const Mode& mode : modes) {
      for (const Row& row : rows) {
        if (const auto result =
                suite.run(nameOf(mode, row), [&](perf::Case& c) { measure(c, mode, row); })) {
          suite.print(lineOf(mode, row, *result));
        }
      }
    }
  });
}
