// The second process of hipPerfIpc, which does what the first one asks.
#pragma once

#include "../calls/baton.h"
#include "perf/child.h"
#include "shared_handles.h"

namespace processes {

enum class Task {
  offerMemory,   // makes memory of `bytes` that holds `content`, and replies with its handle
  checkOffered,  // checks that this memory holds `content`
  checkForeign,  // opens `memory`, checks that it holds `content`, and closes it
  offerEvent,    // makes an event, and replies with its handle
  openEvent,     // opens `event`
  passByEvents,  // passes the baton in its memory after the opened event, and records its own
  passAndWait,   // passes the baton, and waits for that
  forget,        // releases all of the above
  quit,
};

struct Message {
  Task task;
  size_t bytes = 0;
  perf::Content content = {};
  uint64_t turn = 0;
  hipIpcMemHandle_t memory = {};
  hipIpcEventHandle_t event = {};
};

// This runs in the child. It answers each message with one of its own.
inline void serve(const perf::Channel& parent) {
  HIPCHECK(hipSetDevice(perf::options().device));
  const perf::Stream stream(hipStreamNonBlocking);
  std::optional<OwnMemory> memory;
  std::optional<OwnEvent> ownEvent;
  std::optional<OpenedEvent> openedEvent;
  for (auto message = parent.receive<Message>(); message.task != Task::quit;
       message = parent.receive<Message>()) {
    const auto passBaton = [&] {
      HIP_LAUNCH(calls::passBaton, 1, 1, stream, memory.value().region().data<uint64_t>(),
                 message.turn);
    };
    switch (message.task) {
      case Task::offerMemory:
        memory.emplace(message.bytes).region().fill(message.content);
        message.memory = memory->exportHandle();
        break;
      case Task::checkOffered:
        memory.value().region().check(message.content);
        break;
      case Task::checkForeign:
        OpenedMemory(message.memory, message.bytes).region().check(message.content);
        break;
      case Task::offerEvent:
        message.event = ownEvent.emplace().exportHandle();
        break;
      case Task::openEvent:
        openedEvent.emplace(message.event);
        break;
      case Task::passByEvents:
        HIPCHECK(hipStreamWaitEvent(stream, openedEvent.value(), 0));
        passBaton();
        HIPCHECK(hipEventRecord(ownEvent.value(), stream));
        break;
      case Task::passAndWait:
        passBaton();
        HIPCHECK(hipStreamSynchronize(stream));
        break;
      default:
        HIPCHECK(hipStreamSynchronize(stream));
        openedEvent.reset();
        ownEvent.reset();
        memory.reset();
    }
    parent.send(message);
  }
}

// The first process's end. One child serves case after case, because starting one takes longer than
// most cases do.
class IpcPartner {
 public:
  Message ask(const Message& message) {
    const perf::Child& child = child_ ? *child_ : child_.emplace();
    child.send(message);
    return child.receive<Message>();
  }

  // Runs a case. If that ends early, the child is in an unknown state, and the next gets a new one.
  void lendTo(const perf::Action& body) {
    try {
      body();
      ask({Task::forget});
    } catch (...) {
      child_.reset();
      throw;
    }
  }

  // Lets the child end by itself, so that a tool which watches it can finish its report.
  void dismiss() {
    if (child_) {
      child_->send(Message{Task::quit});
      child_->finish();
    }
  }

 private:
  std::optional<perf::Child> child_;
};

}  // namespace processes
