// Lets an original program report a wrong byte in the words that its users' scripts look for.
#pragma once

#include "perf/perf.h"

namespace originals {

// Runs `measure`, and reports a wrong byte with `pattern`. That is a printf format for the offset
// (%zu), the byte found and the byte expected (both unsigned).
inline void rewordMismatch(const char* pattern, const perf::Action& measure) {
  try {
    measure();
  } catch (const perf::WrongByte& wrong) {
    perf::fail(perf::format(pattern, wrong.offset, wrong.found, wrong.expected));
  }
}

}  // namespace originals
