#include "perf/verify.h"

#include <cstdarg>

#include "perf/check.h"
#include "perf/detail/text.h"

namespace perf {

std::string mismatchText(const std::string& details) { return "verification failed: " + details; }

void failVerification(const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  const std::string details = formatList(pattern, arguments);
  va_end(arguments);
  fail(mismatchText(details));
}

}  // namespace perf
