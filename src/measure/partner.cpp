#include "measure/partner.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "machine/machine.h"
#include "perf/detail/progress.h"
#include "perf/detail/text.h"
#include "perf/errors.h"

namespace perf {
namespace {

// The status file has a byte for each place, which tells `hipperf ab` whose time is running.
constexpr char statusWaiting = 'w';
constexpr char statusRunning = 'r';

Partner* currentPartner = nullptr;

// This is FNV-1a. std::hash will not do, because the two builds may have different libraries.
uint64_t hashOfCase(const std::string& name) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char letter : name) {
    hash = (hash ^ letter) * 0x100000001b3;
  }
  return hash;
}

}  // namespace

Partner* Partner::current() { return currentPartner; }

Partner::Partner() {
  const char* value = std::getenv(partnerVariable);
  if (value == nullptr) {
    return;
  }
  int statusFile = -1;
  const bool parsed = std::sscanf(value, "%d,%d,%d", &socket_, &statusFile, &place_) == 3 &&
                      (place_ == 0 || place_ == 1);
  void* status = parsed && fcntl(socket_, F_SETFD, FD_CLOEXEC) == 0
                     ? mmap(nullptr, 2, PROT_READ | PROT_WRITE, MAP_SHARED, statusFile, 0)
                     : MAP_FAILED;
  if (status == MAP_FAILED) {
    throw UsageError(format("%s is for `hipperf ab` alone to set; unset it", partnerVariable));
  }
  status_ = static_cast<char*>(status);
  close(statusFile);
  // A child process of this one is no part of the pair.
  unsetenv(partnerVariable);
  currentPartner = this;

  // After this greeting both start the runtime at once, which saves time and is not measured.
  other_.stage = Stage::opening;
  handOver(Stage::opening);
  hasTurn_ = place_ == 0 || other_.stage == Stage::finished;
}

Partner::~Partner() {
  if (currentPartner != this) {
    return;
  }
  send(Stage::finished);
  while (other_.stage != Stage::finished) {
    receive();
  }
  close(socket_);
  munmap(const_cast<char*>(status_), 2);
  currentPartner = nullptr;
}

void Partner::send(Stage stage, const SliceReport& slice) {
  const Message message{stage, caseHash_, slice};
  if (stage != Stage::opening && status_[1 - place_] == statusWaiting) {
    // The other's time runs from now on, even if it has been stopped and never wakes.
    status_[1 - place_] = statusRunning;
  }
  // If the other process has gone, receive() finds that out.
  static_cast<void>(::send(socket_, &message, sizeof message, MSG_NOSIGNAL));
}

// This wait needs no limit of its own. If the other process hangs, its watchdog or `hipperf ab`
// ends it, and that closes the socket.
void Partner::receive() {
  status_[place_] = statusWaiting;
  pollfd socket{socket_, POLLIN, 0};
  constexpr int pollMilliseconds = 20;
  while (poll(&socket, 1, pollMilliseconds) <= 0) {
    reportProgress();
  }
  if (recv(socket_, &other_, sizeof other_, 0) != sizeof other_) {
    other_ = {};
  }
  reportProgress();
  status_[place_] = statusRunning;
}

void Partner::handOver(Stage stage, const SliceReport& slice) {
  if (other_.stage != Stage::finished) {
    send(stage, slice);
    receive();
  }
}

void Partner::plan(const std::vector<std::string>& selectedCases, std::function<void()> makeRoom) {
  for (const std::string& name : selectedCases) {
    laterCases_.insert(hashOfCase(name));
  }
  makeRoom_ = std::move(makeRoom);
}

void Partner::arrive(const std::string& caseName) {
  caseHash_ = hashOfCase(caseName);
  laterCases_.erase(caseHash_);
  lackedRoom_ = false;
  threadsBeforeCase_ = threadCount();
  if (!hasTurn_) {
    hasTurn_ = true;
    receive();
  }
  // The other process waits at this case, or at a later one because it lacks this one.
  const bool isAwaited = other_.stage == Stage::arriving &&
                         (other_.caseHash == caseHash_ || laterCases_.count(other_.caseHash) > 0);
  if (isAwaited) {
    return;
  }
  do {
    if (other_.stage == Stage::needsRoom) {
      makeRoom_();
    }
    handOver(Stage::arriving);
  } while (other_.stage == Stage::needsRoom);
}

// One new thread does not count, because a runtime may start its own at any time.
bool Partner::caseHasThreads() const { return threadCount() > threadsBeforeCase_ + 1; }

bool Partner::askForRoom() {
  lackedRoom_ = other_.stage != Stage::finished;
  handOver(Stage::needsRoom);
  return lackedRoom_;
}

Partner::Meeting Partner::meet() {
  if (otherIs(Stage::ready)) {
    return Meeting::takeFirstSlice;
  }
  if (otherIs(Stage::arriving)) {
    handOver(Stage::ready);
    if (otherIs(Stage::sampling)) {
      return Meeting::takeSecondSlice;
    }
  }
  return lackedRoom_ || otherIs(Stage::needsRoom) ? Meeting::tooLarge : Meeting::alone;
}

bool Partner::exchange(const SliceReport& own) {
  handOver(Stage::sampling, own);
  return otherIs(Stage::sampling);
}

}  // namespace perf
