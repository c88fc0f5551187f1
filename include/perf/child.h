// A second process of the same program, for cases that need a fresh runtime or a partner for IPC.
//
//   int main(int argc, char* argv[]) {
//     perf::serveIfChild(argc, argv, [](const perf::Channel& parent) { parent.send(42); });
//     ...
//     perf::Child child;  // inside a case
//     const int answer = child.receive<int>();
//     child.finish();
//
// The child is killed when its parent ends, even if that is by SIGKILL.
#pragma once

#include <functional>
#include <string>
#include <type_traits>

#include "perf/handles.h"

namespace perf {

// Carries plain values between the two processes, in order. If the other process has failed or
// skipped, the next call here does the same, with that reason.
class Channel : NotCopied {
 public:
  explicit Channel(int socket) : socket_(socket) {}
  virtual ~Channel();

  template <typename Value>
  void send(const Value& value) const {
    static_assert(std::is_trivially_copyable_v<Value>);
    sendBytes(&value, sizeof value);
  }

  template <typename Value>
  Value receive() const {
    Value value{};
    receiveBytes(&value, sizeof value);
    return value;
  }

 protected:
  // Returns the failure's text for when the other process has ended without sending a message.
  virtual std::string whyGone() const { return "the parent process has ended"; }
  void receiveBytes(void* data, size_t bytes) const;

  int socket_;

 private:
  void sendBytes(const void* data, size_t bytes) const;
};

class Child : public Channel {
 public:
  // Starts the child. Skips the case if the GPU admits only one process.
  Child();
  // Kills the child, unless it has ended.
  ~Child() override;

  // Waits until the child has ended. Fails the case unless it ended well.
  void finish();

 private:
  std::string whyGone() const override;
  int waitForStatus() const;

  mutable int process_ = 0;
};

// Call this first in main. In a child it runs `serve` and exits, and otherwise it does nothing. A
// child has made no HIP call yet, and its options() hold only the parent's `device`.
void serveIfChild(int argc, char* argv[], const std::function<void(const Channel&)>& serve);

}  // namespace perf
