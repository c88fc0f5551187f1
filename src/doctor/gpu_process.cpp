#include "doctor/gpu_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>
#include <fstream>
#include <utility>

#include "perf/detail/progress.h"
#include "perf/detail/text.h"
#include "perf/errors.h"

namespace perf::doctor {
namespace {

constexpr const char* socketVariable = "HIPPERF_DOCTOR_SOCKET";

// Returns false if nothing has come in this time. The time is counted in polls, because a clock
// would mistake a pause by Ctrl-Z for a hang.
bool becomesReadable(int socket, double seconds) {
  pollfd ready{socket, POLLIN, 0};
  for (long polls = 0; poll(&ready, 1, 10) <= 0; ++polls) {
    reportProgress();
    if (static_cast<double>(polls) > 100 * seconds) {
      return false;
    }
  }
  return true;
}

// Returns at most this many bytes, and none once the other end has gone.
std::string readFrom(int socket, size_t mostBytes) {
  std::string text(mostBytes, '\0');
  text.resize(std::max<ssize_t>(read(socket, text.data(), text.size()), 0));
  return text;
}

void sendTo(int socket, std::string_view text) {
  for (ssize_t sent = 0; sent >= 0 && !text.empty(); text.remove_prefix(std::max(sent, 0L))) {
    sent = send(socket, text.data(), text.size(), MSG_NOSIGNAL);
  }
}

std::string lastErrorIn(int file) {
  std::ifstream lines(format("/proc/self/fd/%d", file));
  constexpr std::string_view prefix = "error: ";
  std::string error;
  for (std::string line; std::getline(lines, line);) {
    if (line.rfind(prefix, 0) == 0 && line != "error: TEST FAILED") {
      error = line.substr(prefix.size());
    }
  }
  return error;
}

}  // namespace

ParentProcess::ParentProcess() {
  if (const char* number = std::getenv(socketVariable)) {
    socket_ = std::atoi(number);
    unsetenv(socketVariable);
  }
}

void ParentProcess::waitFor(Stage stage) const {
  if (exists()) {
    sendTo(socket_, std::string(1, static_cast<char>(stage)));
    becomesReadable(socket_, INFINITY);
    readFrom(socket_, 1);
  }
}

void ParentProcess::send(const std::string& resultText) const {
  if (exists()) {
    sendTo(socket_, resultText);
  }
}

GpuProcess::GpuProcess(std::vector<std::string> words, bool isShown, double limitSeconds)
    : limitSeconds_(limitSeconds) {
  std::vector<char*> arguments(words.size() + 1);
  std::transform(words.begin(), words.end(), arguments.begin(),
                 [](std::string& word) { return word.data(); });
  int sockets[2] = {-1, -1};
  output_ = memfd_create("output", MFD_CLOEXEC);
  const pid_t parent = getpid();
  if (output_ >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0) {
    setenv(socketVariable, std::to_string(sockets[1]).c_str(), /*overwrite=*/1);
    process_ = fork();
  }
  if (process_ < 0) {
    throw Failure(format("cannot run a process for the GPU: %s", std::strerror(errno)));
  }
  if (process_ == 0) {
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent &&
        fcntl(sockets[1], F_SETFD, 0) == 0 && (isShown || dup2(output_, STDOUT_FILENO) >= 0)) {
      execv("/proc/self/exe", arguments.data());
    }
    _exit(exitFailed);
  }
  close(sockets[1]);
  socket_ = sockets[0];
}

GpuProcess::~GpuProcess() {
  close(socket_);
  close(output_);
}

std::string GpuProcess::receive(size_t mostBytes) {
  isStuck_ = isStuck_ || !becomesReadable(socket_, limitSeconds_);
  return isStuck_ ? "" : readFrom(socket_, mostBytes);
}

std::optional<Stage> GpuProcess::waitForRequest() {
  if (!request_ && received_.empty()) {
    received_ = receive(1);
    // Anything else is the brace with which the result starts.
    if (!received_.empty() && received_ != "{") {
      request_ = static_cast<Stage>(std::exchange(received_, "").front());
    }
  }
  return request_;
}

void GpuProcess::proceed() {
  if (std::exchange(request_, std::nullopt)) {
    sendTo(socket_, "g");
  }
}

GpuProcess::Ending GpuProcess::finish() {
  while (waitForRequest()) {
    proceed();
  }
  for (std::string more; !(more = receive(1 << 16)).empty();) {
    received_ += more;
  }
  // A process that is stuck in the driver may outlast even SIGKILL, so nothing waits for it.
  if (isStuck_) {
    kill(process_, SIGKILL);
    return {exitFailed, received_, format("the check was stuck for %.0f s", limitSeconds_)};
  }
  int status = 0;
  if (waitpid(process_, &status, 0) < 0) {
    throw Failure(format("cannot wait for the GPU's process: %s", std::strerror(errno)));
  }
  if (WIFSIGNALED(status)) {
    return {exitFailed, received_,
            format("the check died of a signal: %s", strsignal(WTERMSIG(status)))};
  }
  return {WEXITSTATUS(status), received_, lastErrorIn(output_)};
}

}  // namespace perf::doctor
