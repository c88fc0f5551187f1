// The one way in which a case reports that its work left the wrong result.
#pragma once

#include <string>

namespace perf {

// Returns "verification failed: " and the details.
std::string mismatchText(const std::string& details);

// Fails the case with that text. The details are formatted as by printf:
//
//   perf::failVerification("thread %u summed to %g", thread, sum);
[[noreturn]] void failVerification(const char* pattern, ...) __attribute__((format(printf, 1, 2)));

// Fails the case with the details `otherwise`, unless the condition holds.
inline void verifyThat(bool condition, const char* otherwise) {
  if (!condition) {
    failVerification("%s", otherwise);
  }
}

}  // namespace perf
