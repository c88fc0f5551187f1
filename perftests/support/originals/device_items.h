// What hipPerfDevMemReadSpeed and hipPerfDevMemWriteSpeed share: the items, the grid and the line.
#pragma once

#include "passes.h"
#include "perf/perf.h"

namespace originals {

struct alignas(16) Item {
  unsigned words[16];
};

constexpr unsigned threadsPerBlock = 64;
constexpr size_t launchesPerSample = 100;

inline unsigned blockCount() { return perf::repeats(4 * perf::device().computeUnits); }

using Measure = void (*)(perf::Case& c, size_t itemCount);

inline int runItemProgram(const char* access, Measure measure) {
  return perf::runOriginalSuite(perf::busBanner, [&](perf::Suite& suite) {
    // Under --smoke, 16 KiB take each thread of two blocks twice through its loop.
    for (const size_t bytes : suite.sizes({256_MiB}, 16_KiB)) {
      const auto result =
          suite.run({"device-memory", perf::axis("access", access), bytes}, [&](perf::Case& c) {
            perf::skipUnless(bytes >= sizeof(Item), "the size holds no 64-byte item");
            measure(c, bytes / sizeof(Item));
          });
      if (result) {
        suite.print(perf::format(
            "info: average %s speed of %g GB/s achieved for memory size of %.7g MB", access,
            result->bytesPerSecond() / 1e9, static_cast<double>(result->traffic.bytes) / 1_MiB));
      }
    }
  });
}

}  // namespace originals
