// HIPPERF_HOST_AUDIT, which prints what a test needs in order to make each call fail in turn.
//
// With the value 1, a program prints "audit: site @<number> <call>" when a chain of callers first
// reaches a HIP call. HIPPERF_HOST_FAULT=error:@<number> fails that site in the next run. The audit
// also prints each fault that it injects and, at exit, what the program has not released.
#pragma once

#include <string>
#include <string_view>

namespace hiphost {

// Returns "@" and a hash of the chain of callers, which is the same in every run of one executable.
// Returns an empty text if the audit is off.
std::string auditCall(std::string_view api);

void auditFault(std::string_view kind, std::string_view api);
void auditUnreleased(const char* kind, size_t count);

}  // namespace hiphost
