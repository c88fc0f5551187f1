// What one case of hipPerfBufferCopySpeedP2P copies, and how.
#pragma once

#include <algorithm>

#include "perf/units.h"

namespace pairs {

// Successive copies use successive parts of buffers of up to this size.
constexpr size_t walkBytes = 512_MiB;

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

struct Variant {
  Mode mode;
  size_t copies;
  int from;
  int to;
  size_t bytes;

  // The first so many copies cover the buffers once.
  size_t slots() const { return std::clamp<size_t>(walkBytes / bytes, 1, copies); }
};

}  // namespace pairs
