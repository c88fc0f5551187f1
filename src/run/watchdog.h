// Ends a run that hangs or is told to stop, from a thread of its own, because the main thread may
// be stuck inside the runtime.
#pragma once

#include <functional>
#include <string>
#include <thread>

#include "perf/detail/not_copied.h"

namespace perf {

// Only one Watchdog may exist at a time.
class Watchdog : NotCopied {
 public:
  // `beforeExit` gets the reason, and whether that was a hang. The process ends when it returns.
  using Handler = std::function<void(const std::string& reason, bool hung)>;

  Watchdog(double timeoutSeconds, Handler beforeExit);
  ~Watchdog();

 private:
  std::thread thread_;
};

}  // namespace perf
