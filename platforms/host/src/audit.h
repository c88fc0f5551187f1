// HIPPERF_HOST_AUDIT, which prints what a test needs in order to make each call fail in turn.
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
