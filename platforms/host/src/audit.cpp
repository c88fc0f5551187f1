#include "audit.h"

#include <execinfo.h>

#include <cstdio>
#include <set>

#include "settings.h"

// The linker defines these at the start and the end of the executable's code.
extern "C" const char __ehdr_start[], etext[];  // NOLINT(bugprone-reserved-identifier)

namespace hiphost {
namespace {

bool auditing() {
  static const bool on = numberSetting("HIPPERF_HOST_AUDIT", 0, 0, 1) == 1;
  return on;
}

// Only the executable's own frames are hashed, because a library loads at another address in each
// run.
size_t hashOfCallers() {
  void* frames[128];
  const int depth = backtrace(frames, std::size(frames));
  std::string offsets;
  for (int frame = 0; frame < depth; ++frame) {
    const auto* address = static_cast<const char*>(frames[frame]);
    if (address >= __ehdr_start && address < etext) {
      offsets += std::to_string(address - __ehdr_start) + " ";
    }
  }
  return std::hash<std::string>()(offsets);
}

void printAudit(const std::string& text) { std::fprintf(stderr, "audit: %s\n", text.c_str()); }

}  // namespace

std::string auditCall(std::string_view api) {
  if (!auditing()) {
    return "";
  }
  static std::set<std::string> seen;
  std::string site = "@" + std::to_string(hashOfCallers());
  if (seen.insert(site).second) {
    printAudit("site " + site + " " + std::string(api));
  }
  return site;
}

void auditFault(std::string_view kind, std::string_view api) {
  if (auditing()) {
    printAudit("fault " + std::string(kind) + " " + std::string(api));
  }
}

void auditUnreleased(const char* kind, size_t count) {
  if (count > 0 && auditing()) {
    printAudit("unreleased " + std::to_string(count) + " " + kind);
  }
}

}  // namespace hiphost
