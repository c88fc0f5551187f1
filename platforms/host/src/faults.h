// HIPPERF_HOST_FAULT, HIPPERF_HOST_TRACE and HIPPERF_HOST_ROOT (docs/host-platform.md).
#pragma once

#include <string_view>

namespace hiphost {

// What goes wrong with a copy, memset or kernel that reports success.
struct Damage {
  bool drop = false;
  bool corrupt = false;
  bool overrun = false;
  bool slow = false;
  bool slowLink = false;
  bool leak = false;
};

// Counts and traces a call. It throws for an `error` fault and never returns for a `hang`.
Damage injectFaults(std::string_view api, std::string_view subject);

}  // namespace hiphost
