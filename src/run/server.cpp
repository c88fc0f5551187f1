#include "run/server.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "measure/partner.h"
#include "perf/detail/text.h"
#include "perf/errors.h"
#include "perf/options.h"
#include "run/process_state.h"

namespace perf {
namespace {

ProcessState ownProcessState;

constexpr const char* serveVariable = "HIPPERF_SERVE";
constexpr size_t mostRequestFiles = 3;

struct Request {
  std::vector<char> text;
  std::vector<char*> words;
  std::vector<int> files;
};

// Returns false once the socket has been closed.
bool receiveRequest(int socket, Request& request) {
  const ssize_t bytes = recv(socket, nullptr, 0, MSG_PEEK | MSG_TRUNC);
  if (bytes <= 0) {
    return false;
  }
  request.text.resize(bytes + 1);
  iovec text{request.text.data(), static_cast<size_t>(bytes)};
  alignas(cmsghdr) char control[CMSG_SPACE(mostRequestFiles * sizeof(int))];
  msghdr message{};
  message.msg_iov = &text;
  message.msg_iovlen = 1;
  message.msg_control = control;
  message.msg_controllen = sizeof control;
  const cmsghdr* files =
      recvmsg(socket, &message, MSG_CMSG_CLOEXEC) == bytes ? CMSG_FIRSTHDR(&message) : nullptr;
  if (files == nullptr) {
    return false;
  }
  request.files.resize((files->cmsg_len - CMSG_LEN(0)) / sizeof(int));
  std::memcpy(request.files.data(), CMSG_DATA(files), request.files.size() * sizeof(int));
  for (ssize_t at = 0; at < bytes; at += static_cast<ssize_t>(std::strlen(&request.text[at])) + 1) {
    request.words.push_back(&request.text[at]);
  }
  return request.words.size() > 2;
}

// A module is never unloaded, because the runtime may still hold its kernels or callbacks.
std::string runModule(Request& request) {
  void* module = dlopen(request.words[0], RTLD_NOW | RTLD_LOCAL);
  void* entry = module != nullptr ? dlsym(module, "main") : nullptr;
  void* state = module != nullptr ? dlsym(module, "hipperfProcessState") : nullptr;
  if (entry == nullptr || state == nullptr) {
    return "unloadable";
  }
  *static_cast<ProcessState**>(state) = hipperfProcessState;
  hipperfProcessState->programPath = request.words[2];
  optind = 0;  // An earlier program may have used getopt.
  const int count = static_cast<int>(request.words.size()) - 2;
  request.words.push_back(nullptr);
  return std::to_string(reinterpret_cast<int (*)(int, char**)>(entry)(count, &request.words[2]));
}

std::string answerRequest(Request& request) {
  const std::vector<int>& files = request.files;
  dup2(files[0], STDOUT_FILENO);
  dup2(files[0], STDERR_FILENO);
  close(files[0]);
  if (files.size() == mostRequestFiles) {
    setenv(partnerVariable, format("%d,%d,%s", files[1], files[2], request.words[1]).c_str(), 1);
  }
  std::string reply = runModule(request);
  // The program never took its place in the pair, so the other one must not wait for it.
  if (files.size() == mostRequestFiles && std::getenv(partnerVariable) != nullptr) {
    unsetenv(partnerVariable);
    close(files[1]);
    close(files[2]);
  }
  std::fflush(nullptr);
  return reply;
}

}  // namespace

bool isRunInRounds() { return std::getenv("HIPPERF_PROGRESS") != nullptr; }

const char* programPath() { return hipperfProcessState->programPath; }

void serveIfAsked(void (*startRuntime)()) {
  const char* value = std::getenv(serveVariable);
  if (value == nullptr) {
    return;
  }
  const int socket = std::atoi(value);
  if (socket <= STDERR_FILENO || fcntl(socket, F_SETFD, FD_CLOEXEC) != 0) {
    throw UsageError(format("%s is for the hipperf command alone to set; unset it", serveVariable));
  }
  unsetenv(serveVariable);
  if (std::getenv("HIPPERF_HOLD") != nullptr) {
    startRuntime();
  }
  // A module keeps pointers to its arguments, so no request is freed.
  std::vector<Request> requests;
  while (receiveRequest(socket, requests.emplace_back())) {
    const std::string reply = answerRequest(requests.back());
    send(socket, reply.data(), reply.size(), MSG_NOSIGNAL);
  }
  std::exit(exitPassed);
}

}  // namespace perf

perf::ProcessState* hipperfProcessState = &perf::ownProcessState;
