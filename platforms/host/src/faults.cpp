#include "faults.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "audit.h"
#include "call.h"
#include "settings.h"

namespace hiphost {
namespace {

constexpr const char* faultVariable = "HIPPERF_HOST_FAULT";
constexpr const char* traceVariable = "HIPPERF_HOST_TRACE";

// What a `busy` or `throttle` fault pretends, once it has begun.
std::atomic<const char*> disturbance = nullptr;
bool isDeviceLost = false;

// It is not inlined, so that a profile can name it.
[[gnu::noinline]] void spinInFaultyCall() {
  for (volatile int step = 0; step < 100'000; step = step + 1) {
  }
}

void callDriver() {
  for (int call = 0; call < 100; ++call) {
    ioctl(-1, 0);
  }
}

struct Kind {
  std::string_view name;
  // A lasting fault affects the nth call and all later ones. Any other affects only the nth call.
  bool lasting;
  void (*apply)(Damage&);
};

constexpr Kind kinds[] = {
    {"corrupt", true, [](Damage& damage) { damage.corrupt = true; }},
    {"drop", true, [](Damage& damage) { damage.drop = true; }},
    {"overrun", true, [](Damage& damage) { damage.overrun = true; }},
    {"leak", true, [](Damage& damage) { damage.leak = true; }},
    {"slow", true, [](Damage& damage) { damage.slow = true; }},
    {"slow-link", true, [](Damage& damage) { damage.slowLink = true; }},
    {"slow-call", true, [](Damage&) { spinInFaultyCall(); }},
    {"ioctl", true, [](Damage&) { callDriver(); }},
    {"busy", true, [](Damage&) { disturbance = "shared"; }},
    {"throttle", true, [](Damage&) { disturbance = "throttled"; }},
    {"error", false, [](Damage&) { throw Rejection{hipErrorUnknown}; }},
    {"invalid", false, [](Damage&) { throw Rejection{hipErrorInvalidValue}; }},
    {"nomem", false, [](Damage&) { throw Rejection{hipErrorOutOfMemory}; }},
    {"sticky", false, [](Damage&) { isDeviceLost = true; }},
    {"crash", false, [](Damage&) { std::raise(SIGKILL); }},
    {"crash-at-exit", false, [](Damage&) { std::atexit([] { std::raise(SIGKILL); }); }},
    {"hang", false,
     [](Damage&) {
       while (true) {
         pause();
       }
     }},
};

struct Fault {
  const Kind* kind = nullptr;
  std::string target = "*";
  size_t nthCall = 0;  // 0 for every call
  size_t calls = 0;
};

Fault parseFault(std::string_view text) {
  const std::vector<std::string> fields = split(text, ':');
  const Kind* kind = std::find_if(std::begin(kinds), std::end(kinds), [&](const Kind& known) {
    return !fields.empty() && known.name == fields[0];
  });
  if (kind == std::end(kinds) || fields.size() > 3) {
    refuseSetting(
        faultVariable,
        "corrupt, drop, overrun, leak, slow, slow-link, slow-call, ioctl, busy, throttle, error, "
        "invalid, nomem, sticky, crash, crash-at-exit or hang, then [:<call or kernel>[:<nth "
        "call>]]");
  }
  Fault fault{kind};
  if (fields.size() > 1 && !fields[1].empty()) {
    fault.target = fields[1];
  }
  if (fields.size() > 2) {
    fault.nthCall = parseNumber(faultVariable, fields[2], 1, SIZE_MAX);
  }
  return fault;
}

std::vector<Fault> parseFaults() {
  std::vector<Fault> faults;
  for (const std::string& text : split(textSetting(faultVariable), ',')) {
    faults.push_back(parseFault(text));
  }
  return faults;
}

// `corrupt` spares the kernels with which the harness fills and checks buffers. Otherwise every
// case would fail there first, and the fault would not show that the measured work is verified.
bool isHarnessCheck(std::string_view kernel) {
  return kernel == "writeSpan" || kernel == "compareSpan" || kernel == "reportComparison";
}

FILE* openTrace() {
  const std::string path(textSetting(traceVariable));
  FILE* file = path.empty() ? nullptr : std::fopen(path.c_str(), "w");
  if (!path.empty() && file == nullptr) {
    refuseSetting(traceVariable, "a file that can be written");
  }
  // A child process would write over the file.
  unsetenv(traceVariable);
  return file;
}

}  // namespace

Damage injectFaults(std::string_view api, std::string_view subject) {
  static std::vector<Fault> faults = parseFaults();
  static FILE* const trace = openTrace();
  if (trace != nullptr) {
    std::fprintf(trace, "%s%s%s\n", std::string(api).c_str(), subject.empty() ? "" : " ",
                 std::string(subject).c_str());
  }
  const std::string site = auditCall(api);
  Damage damage;
  for (Fault& fault : faults) {
    if (fault.target != "*" && fault.target != api && fault.target != subject &&
        fault.target != site) {
      continue;
    }
    ++fault.calls;
    if (fault.nthCall == 0 || fault.calls == fault.nthCall ||
        (fault.kind->lasting && fault.calls > fault.nthCall)) {
      auditFault(fault.kind->name, api);
      fault.kind->apply(damage);
    }
  }
  if (isDeviceLost) {
    throw Rejection{hipErrorUnknown};
  }
  damage.corrupt = damage.corrupt && !isHarnessCheck(subject);
  damage.slow = damage.slow || disturbance != nullptr;
  return damage;
}

const char* pretendedDisturbance() { return disturbance; }

const char* systemRoot() {
  const std::string_view root = textSetting("HIPPERF_HOST_ROOT");
  return root.empty() ? "/" : root.data();
}

}  // namespace hiphost
