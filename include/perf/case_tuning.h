// The values with which a Case departs from the usual way of measuring: fixed counts, its own byte
// counts, and times that it takes itself. The calls that take them are in perf/case.h.
#pragma once

#include <cstddef>
#include <optional>

namespace perf {

// How many warm-up passes and samples a case takes. The stopping rule decides a count that is not
// given, and --warmups and --iterations override both counts.
struct Counts {
  std::optional<size_t> warmups;
  std::optional<size_t> iterations;
};

// The hardware that the bytes pass through. It decides which bandwidth limit and which cache apply.
enum class Path { other, hostMemory, deviceMemory, link };

// The bytes that one operation moves.
struct Traffic {
  size_t bytes = 0;
  Path path = Path::other;
  size_t workingSetBytes = 0;
  // If true, `bytes` counts a copied byte twice: once when it is read and once when it is written.
  bool readPlusWritten = false;
  // The hardware's limit is multiplied by this: 0.5 for a copy within a device whose bytes count
  // once, and 2 for copies in both directions of a link.
  double limitFactor = 1;
};

enum class Timer { host, events };

// The time that one pass took.
struct Timing {
  double seconds;
  double enqueueSeconds = 0;  // the part of that time which the host spent inside the calls
};

}  // namespace perf
