// Ends a run that hangs or is told to stop, from a thread of its own, because the main thread may
// be stuck inside the runtime.
#pragma once

#include <functional>
#include <string>
#include <thread>

namespace perf {

// Only one Supervisor may exist at a time.
class Supervisor {
 public:
  // `beforeExit` gets the reason, and whether that was a hang. The process ends when it returns.
  using Handler = std::function<void(const std::string& reason, bool hung)>;

  Supervisor(double timeoutSeconds, Handler beforeExit);
  ~Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

 private:
  std::thread thread_;
};

}  // namespace perf
