#include "run/watchdog.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <system_error>

#include "perf/detail/parallel.h"
#include "perf/detail/progress.h"
#include "perf/detail/text.h"
#include "perf/errors.h"

namespace perf {
namespace {

constexpr int stopSignals[] = {SIGINT, SIGTERM, SIGHUP};
constexpr char noSignal = 0;

std::atomic<bool> progressed = false;
// This pipe carries a signal's number from its handler to the watchdog's thread. It carries
// noSignal when the run ends by itself.
int messagePipe[2];

void sendMessage(int signal) {
  const auto message = static_cast<char>(signal);
  [[maybe_unused]] const ssize_t written = write(messagePipe[1], &message, 1);
}

// Sets the handler of the stop signals. One that was already ignored, as under nohup, stays so.
void handleStopSignals(void (*handler)(int)) {
  for (const int signal : stopSignals) {
    if (std::signal(signal, handler) == SIG_IGN) {
      std::signal(signal, SIG_IGN);
    }
  }
}

void watchForHangsAndSignals(double timeoutSeconds, const Watchdog::Handler& beforeExit) {
  const int pollMilliseconds = static_cast<int>(std::clamp(timeoutSeconds * 100, 1.0, 1000.0));
  // Idle time is counted in polls. A clock would mistake a pause by Ctrl-Z or a debugger for a
  // hang.
  double idleSeconds = 0;
  pollfd messages{messagePipe[0], POLLIN, 0};
  while (poll(&messages, 1, pollMilliseconds) <= 0) {
    idleSeconds = progressed.exchange(false) ? 0 : idleSeconds + pollMilliseconds / 1e3;
    if (idleSeconds > timeoutSeconds) {
      beforeExit(format("no progress for %g s (--timeout)", timeoutSeconds), true);
      std::_Exit(exitFailed);
    }
  }
  char signal = noSignal;
  if (read(messagePipe[0], &signal, 1) == 1 && signal != noSignal) {
    // From here a second signal ends the process at once.
    handleStopSignals(SIG_DFL);
    beforeExit(format("stopped by %s", signal == SIGINT    ? "SIGINT"
                                       : signal == SIGTERM ? "SIGTERM"
                                                           : "SIGHUP"),
               false);
    // The process dies of the same signal, so that a calling shell knows that it should stop too.
    std::raise(signal);
    std::_Exit(128 + signal);
  }
}

}  // namespace

void reportProgress() { progressed.store(true, std::memory_order_relaxed); }

Watchdog::Watchdog(double timeoutSeconds, Handler beforeExit) {
  if (pipe2(messagePipe, O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start the watchdog");
  }
  thread_ = startThread([timeoutSeconds, beforeExit = std::move(beforeExit)] {
    watchForHangsAndSignals(timeoutSeconds, beforeExit);
  });
  handleStopSignals(sendMessage);
}

Watchdog::~Watchdog() {
  sendMessage(noSignal);
  thread_.join();
  handleStopSignals(SIG_DFL);
  close(messagePipe[0]);
  close(messagePipe[1]);
}

}  // namespace perf
