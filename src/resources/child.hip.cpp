#include "perf/child.h"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <utility>

#include "perf/detail/text.h"
#include "perf/options.h"
#include "run/failures.h"
#include "run/kept_memory.h"

namespace perf {
namespace {

// A child is started as "program --child-process DEVICE", with the socket as its standard input.
constexpr std::string_view childOption = "--child-process";

// This is the first byte of a message. The child's last message is one of the last three.
enum class Topic : char { value, finished, failed, skipped };
constexpr size_t mostMessageBytes = 4_KiB;

// If the other process has gone, the next receive finds that out.
void sendPacket(int socket, Topic topic, std::string_view body) {
  std::string message(1, static_cast<char>(topic));
  message += body.substr(0, mostMessageBytes - 1);
  while (send(socket, message.data(), message.size(), MSG_NOSIGNAL) < 0 && errno == EINTR) {
  }
}

std::string describeExit(int status) {
  return WIFSIGNALED(status)
             ? format("the child process died of a signal: %s", strsignal(WTERMSIG(status)))
             : format("the child process exited with %d", WEXITSTATUS(status));
}

std::pair<Topic, std::string> outcomeOf(const std::function<void()>& work) {
  const FailuresThrow failuresThrow;
  try {
    const KeptMemory keptMemory{};
    work();
  } catch (const Skip& skip) {
    return {Topic::skipped, skip.what()};
  } catch (...) {
    return {Topic::failed, describeThrown()};
  }
  const std::optional<std::string> late = takeLateFailure();
  return {late ? Topic::failed : Topic::finished, late.value_or("")};
}

}  // namespace

Channel::~Channel() { close(socket_); }

void Channel::sendBytes(const void* data, size_t bytes) const {
  sendPacket(socket_, Topic::value, {static_cast<const char*>(data), bytes});
}

// A child that hangs keeps this waiting, until the parent's --timeout ends them both.
void Channel::receiveBytes(void* data, size_t bytes) const {
  char message[mostMessageBytes];
  ssize_t length = 0;
  // A process that ends with a message unread causes one ECONNRESET, ahead of its last message.
  while ((length = recv(socket_, message, sizeof message, 0)) < 0 &&
         (errno == EINTR || errno == ECONNRESET)) {
  }
  if (length <= 0) {
    fail(whyGone());
  }
  const auto topic = static_cast<Topic>(message[0]);
  const std::string_view body(message + 1, length - 1);
  if (topic == Topic::skipped) {
    throw Skip("in the child process: " + std::string(body));
  }
  if (topic == Topic::failed) {
    fail("in the child process: " + std::string(body));
  }
  if (body.size() != bytes) {
    fail(format("the other process sent %zu bytes in place of %zu", body.size(), bytes));
  }
  body.copy(static_cast<char*>(data), bytes);
}

Child::Child() : Channel(-1) {
  // The answer is kept, because asking would add to the start-up time that a case may measure.
  static const int computeMode = [] {
    int mode = 0;
    HIPCHECK(hipDeviceGetAttribute(&mode, hipDeviceAttributeComputeMode, options().device));
    return mode;
  }();
  skipUnless(computeMode == 0, "needs a GPU whose compute mode admits a second process");

  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) {
    fail(format("cannot connect to a child process: %s", std::strerror(errno)));
  }
  socket_ = sockets[0];
  const Channel childsEnd(sockets[1]);
  std::string words[] = {options().program, std::string(childOption),
                         std::to_string(options().device)};
  char* arguments[] = {words[0].data(), words[1].data(), words[2].data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, sockets[1], STDIN_FILENO);
  const int error = posix_spawn(&process_, programPath(), &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    fail(format("cannot start a child process: %s", std::strerror(error)));
  }
}

Child::~Child() {
  if (process_ != 0) {
    kill(process_, SIGKILL);
    waitForStatus();
  }
}

int Child::waitForStatus() const {
  int status = 0;
  while (process_ != 0 && waitpid(process_, &status, 0) < 0 && errno == EINTR) {
  }
  process_ = 0;
  return status;
}

std::string Child::whyGone() const { return describeExit(waitForStatus()); }

void Child::finish() {
  receiveBytes(nullptr, 0);
  if (const int status = waitForStatus(); status != 0) {
    fail(describeExit(status));
  }
}

void serveIfChild(int argc, char* argv[], const std::function<void(const Channel&)>& serve) {
  if (argc != 3 || argv[1] != childOption) {
    return;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Without this, lists of processes would call the child "exe".
  prctl(PR_SET_NAME, argv[0]);
  // The parent may have died before the first of those calls.
  ucred starter{};
  socklen_t starterBytes = sizeof starter;
  if (getsockopt(STDIN_FILENO, SOL_SOCKET, SO_PEERCRED, &starter, &starterBytes) != 0 ||
      starter.pid != getppid()) {
    fail(format("%s is for the program alone to give", argv[1]));
  }
  Options own;
  own.program = argv[0];
  own.device = std::atoi(argv[2]);
  setOptions(own);
  const Channel parent(STDIN_FILENO);
  const auto [topic, reason] = outcomeOf([&] { serve(parent); });
  sendPacket(STDIN_FILENO, topic, reason);
  std::exit(topic == Topic::finished ? exitPassed : exitFailed);
}

}  // namespace perf
