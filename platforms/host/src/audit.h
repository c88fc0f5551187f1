// HIPPERF_HOST_AUDIT (docs/host-platform.md): what a test needs in order to fail each call in turn.
#pragma once

#include <string>
#include <string_view>

namespace hiphost {

// "@" and a hash of the chain of callers, which is the same in every run of one executable. It is
// empty unless the audit is on.
std::string auditCall(std::string_view api);

void auditFault(std::string_view kind, std::string_view api);
void auditUnreleased(const char* kind, size_t count);

}  // namespace hiphost
