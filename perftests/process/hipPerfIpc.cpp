// Measures sharing between two processes on one GPU: exporting, opening and closing the handles of
// memory and events, copies through an opened handle, and the latency of a signal.
//
// The other process is a child, which dies with this one. It writes or checks the shared data, so a
// case passes only if the memory is really shared. On a GPU in exclusive-process mode there can be
// no second process, and the cases skip.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <cstdlib>

#include "../support/calls/bare_blocks.h"
#include "../support/calls/baton.h"
#include "../support/calls/call_cost.h"
#include "perf/child.h"

namespace {

using perf::Content;
using perf::Memory;

// --- The calls ---
//
// Shared memory and shared events each have two ends, and each end has a class that owns it.

// Once the user has turned the legacy way of sharing off, the same error is a real failure.
void skipIfLegacyIpcFailed(hipError_t error) {
  if (const char* variable = perf::platform::legacyIpcVariable;
      variable != nullptr && error == hipErrorInvalidValue) {
    const char* value = std::getenv(variable);
    perf::skipUnless(value != nullptr && std::string_view(value) == "0",
                     perf::format("hipIpcGetMemHandle returns hipErrorInvalidValue, as it does if "
                                  "the kernel's driver lacks the legacy way of sharing. Set %s=0",
                                  variable));
  }
}

// Device memory of this process, which another one can open.
class OwnMemory {
 public:
  // Runtimes share whole pages, and one may carve a smaller block out of a page of 2 MiB.
  explicit OwnMemory(size_t bytes)
      : memory_(perf::Memory::device, perf::roundUp(bytes, perf::gpuOrCpu(2_MiB, 64_KiB))),
        region_(calls::regionAt(memory_.data(), bytes)) {}

  const perf::Region& region() const { return region_; }
  hipIpcMemHandle_t exportHandle() const {
    hipIpcMemHandle_t handle{};
    const hipError_t error = hipIpcGetMemHandle(&handle, memory_.data());
    skipIfLegacyIpcFailed(error);
    perf::checkHipOrSkip(error, "hipIpcGetMemHandle", __FILE__, __LINE__);
    return handle;
  }

 private:
  perf::Allocation memory_;
  perf::Region region_;
};

class OpenedMemory : perf::NotCopied {
 public:
  OpenedMemory(const hipIpcMemHandle_t& handle, size_t bytes)
      : region_(calls::regionAt(open(handle), bytes)) {}
  ~OpenedMemory() { HIPCHECK_LATER(hipIpcCloseMemHandle(region_.data())); }

  const perf::Region& region() const { return region_; }

 private:
  static void* open(const hipIpcMemHandle_t& handle) {
    void* data = nullptr;
    HIPCHECK_OR_SKIP(hipIpcOpenMemHandle(&data, handle, hipIpcMemLazyEnablePeerAccess));
    return data;
  }

  perf::Region region_;
};

class OwnEvent : public perf::Event {
 public:
  OwnEvent() : Event(hipEventInterprocess | hipEventDisableTiming) {}

  hipIpcEventHandle_t exportHandle() const {
    hipIpcEventHandle_t handle{};
    HIPCHECK_OR_SKIP(hipIpcGetEventHandle(&handle, *this));
    return handle;
  }
};

class OpenedEvent : perf::NotCopied {
 public:
  explicit OpenedEvent(const hipIpcEventHandle_t& handle) {
    HIPCHECK_OR_SKIP(hipIpcOpenEventHandle(&event_, handle));
  }
  ~OpenedEvent() { HIPCHECK_LATER(hipEventDestroy(event_)); }
  operator hipEvent_t() const { return event_; }

 private:
  hipEvent_t event_ = nullptr;
};

// --- The other process ---

enum class Task {
  offerMemory,   // makes memory of `bytes` that holds `content`, and replies with its handle
  checkOffered,  // checks that this memory holds `content`
  checkForeign,  // opens `memory`, checks that it holds `content`, and closes it
  offerEvent,    // makes an event, and replies with its handle
  openEvent,     // opens `event`
  passByEvents,  // waits for the opened event, runs its kernel, and records its own event
  passAndWait,   // runs its kernel, and waits for it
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
void serve(const perf::Channel& parent) {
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

// The parent's side of the exchange. One child serves case after case, because starting one takes
// longer than most cases do.
class Partner {
 public:
  Message ask(const Message& message) {
    const perf::Child& child = child_ ? *child_ : child_.emplace();
    child.send(message);
    return child.receive<Message>();
  }

  // Runs a case. If it throws, the child's state is unknown, so the next case starts a new child.
  void runCase(const perf::Action& body) {
    try {
      body();
      ask({Task::forget});
    } catch (...) {
      child_.reset();
      throw;
    }
  }

  // Lets the child end by itself, so that a tool which watches it can finish its report.
  void finish() {
    if (child_) {
      child_->send(Message{Task::quit});
      child_->finish();
    }
  }

 private:
  std::optional<perf::Child> child_;
};

// --- Shared memory ---

// Each pass exports a new allocation, because a runtime may remember the handle of an old one.
void measureMemoryExport(perf::Case& c, Partner& partner, size_t bytes) {
  std::optional<OwnMemory> memory;
  Message request{Task::checkForeign, bytes, Content::newPattern()};
  calls::verifyAtEnd(c, [&] {
    memory.value().region().fill(request.content);
    partner.ask(request);
  });
  c.timeCustom([&] {
    const OwnMemory& fresh = memory.emplace(bytes);
    return perf::secondsOf([&] { request.memory = fresh.exportHandle(); });
  });
}

void measureMemoryOpen(perf::Case& c, Partner& partner, size_t bytes) {
  const Message offer = partner.ask({Task::offerMemory, bytes, Content::newPattern()});
  std::optional<OpenedMemory> opened;
  calls::verifyAtEnd(c, [&] { opened.value().region().check(offer.content); });
  c.timeCustom([&] {
    opened.reset();
    return perf::secondsOf([&] { opened.emplace(offer.memory, bytes); });
  });
}

// A closed handle leaves nothing to check, so the two closing cases are flagged `unverified`.
void measureMemoryClose(perf::Case& c, Partner& partner, size_t bytes) {
  const Message offer = partner.ask({Task::offerMemory, bytes});
  c.timeCustom([&] {
    std::optional<OpenedMemory> opened(std::in_place, offer.memory, bytes);
    return perf::secondsOf([&] { opened.reset(); });
  });
}

void measureCopy(perf::Case& c, Partner& partner, size_t bytes, bool writes) {
  const Content content = Content::newPattern();
  const OpenedMemory opened(partner.ask({Task::offerMemory, bytes, content}).memory, bytes);
  const perf::Buffer own(Memory::device, bytes);
  own.fill(content);
  const perf::Region& src = writes ? own : opened.region();
  const perf::Region& dst = writes ? opened.region() : own;
  const perf::Stream stream(hipStreamNonBlocking);
  c.expectFill(dst, content);
  // The other process has written or checks its side, which shows that the memory is really shared.
  calls::verifyAtEnd(c, [&] { partner.ask({Task::checkOffered, bytes, content}); });
  c.setTraffic({bytes, perf::Path::deviceMemory, 2 * bytes, false, 0.5});
  c.timeOn(stream, [&] {
    HIPCHECK(hipMemcpyAsync(dst.data(), src.data(), bytes, hipMemcpyDeviceToDevice, stream));
  });
}

// --- Shared events, and round trips ---

// A round trip is a kernel in this process, and then one in the other, on memory that they share.
struct RoundTrips {
  RoundTrips(perf::Case& c, Partner& partner)
      : partner(partner),
        counter(partner.ask({Task::offerMemory, sizeof(uint64_t)}).memory, sizeof(uint64_t)),
        baton(c, counter.region().data<uint64_t>()) {}

  void shareOwnEvent(const hipIpcEventHandle_t& handle) const {
    Message request{Task::openEvent};
    request.event = handle;
    partner.ask(request);
  }
  hipIpcEventHandle_t newForeignEvent() const { return partner.ask({Task::offerEvent}).event; }

  // Each process waits for the other's event. A wait sees only an event that has already been
  // recorded, so the processes exchange messages too.
  void byEvents(hipEvent_t own, hipEvent_t foreign) {
    baton.pass(stream);
    HIPCHECK(hipEventRecord(own, stream));
    partner.ask({Task::passByEvents, 0, {}, baton.takeTurn()});
    HIPCHECK(hipEventSynchronize(foreign));
  }

  // Each process waits for its own kernel, and then sends a message.
  void byMessages() {
    baton.pass(stream);
    HIPCHECK(hipStreamSynchronize(stream));
    partner.ask({Task::passAndWait, 0, {}, baton.takeTurn()});
  }

  Partner& partner;
  const OpenedMemory counter;
  calls::Baton baton;
  const perf::Stream stream{hipStreamNonBlocking};
};

// The two events of round trips.
struct Events {
  explicit Events(const RoundTrips& trips) {
    ownHandle = own.emplace().exportHandle();
    foreign.emplace(trips.newForeignEvent());
  }

  std::optional<OwnEvent> own;
  hipIpcEventHandle_t ownHandle{};
  std::optional<OpenedEvent> foreign;
};

// Times a pass that replaces one of the events with a new one. A round trip through the last ones
// verifies them.
void timeEventCall(perf::Case& c, Partner& partner, double (*pass)(const RoundTrips&, Events&)) {
  std::optional<RoundTrips> trips;
  std::optional<Events> events;
  // This check is declared first, so that its round trip runs before the baton's counter is
  // checked.
  calls::verifyAtEnd(c, [&] {
    trips->shareOwnEvent(events->ownHandle);
    trips->byEvents(*events->own, *events->foreign);
  });
  events.emplace(trips.emplace(c, partner));
  c.timeCustom([&] { return pass(*trips, *events); });
}

void measureEventExport(perf::Case& c, Partner& partner) {
  timeEventCall(c, partner, [](const RoundTrips& /*trips*/, Events& events) {
    const OwnEvent& fresh = events.own.emplace();
    return perf::secondsOf([&] { events.ownHandle = fresh.exportHandle(); });
  });
}

// A handle is opened only once, because on ROCm closing it cuts later openers off from the event.
void measureEventOpen(perf::Case& c, Partner& partner) {
  timeEventCall(c, partner, [](const RoundTrips& trips, Events& events) {
    events.foreign.reset();
    const hipIpcEventHandle_t handle = trips.newForeignEvent();
    return perf::secondsOf([&] { events.foreign.emplace(handle); });
  });
}

void measureEventClose(perf::Case& c, Partner& partner) {
  c.timeCustom([&] {
    std::optional<OpenedEvent> opened(std::in_place, partner.ask({Task::offerEvent}).event);
    return perf::secondsOf([&] { opened.reset(); });
  });
}

void measureSignalByEvents(perf::Case& c, Partner& partner) {
  // ROCm 7.0 to 7.2 cannot wait for a shared event that has been recorded more often than this.
  constexpr size_t tripsPerEvent = 32;
  RoundTrips trips(c, partner);
  std::optional<Events> events;
  size_t made = 0;
  c.timeCustom([&] {
    if (made++ % tripsPerEvent == 0) {
      trips.shareOwnEvent(events.emplace(trips).ownHandle);
    }
    return perf::secondsOf([&] { trips.byEvents(*events->own, *events->foreign); });
  });
}

void measureSignalByMessages(perf::Case& c, Partner& partner) {
  RoundTrips trips(c, partner);
  c.timeOnHost([&] { trips.byMessages(); });
}

// --- The cases ---

struct MemoryRow {
  const char* step;
  void (*measure)(perf::Case&, Partner&, size_t bytes);
  bool quick;
};

constexpr MemoryRow memoryRows[] = {
    {"export", measureMemoryExport, false},
    {"open", measureMemoryOpen, true},
    {"close", measureMemoryClose, false},
    {"copy-from", [](perf::Case& c, Partner& p, size_t bytes) { measureCopy(c, p, bytes, false); },
     false},
    {"copy-to", [](perf::Case& c, Partner& p, size_t bytes) { measureCopy(c, p, bytes, true); },
     true},
};

struct Row {
  const char* subject;
  const char* step;
  void (*measure)(perf::Case&, Partner&);
  bool quick;
};

constexpr Row rows[] = {
    {"event", "export", measureEventExport, false},
    {"event", "open", measureEventOpen, false},
    {"event", "close", measureEventClose, false},
    {"round-trip", "events", measureSignalByEvents, true},
    {"round-trip", "messages", measureSignalByMessages, false},
};

perf::Name nameOf(const char* subject, const char* step) {
  return {"ipc", perf::axis("subject", subject), perf::axis("step", step)};
}

void declare(perf::Suite& suite) {
  Partner partner;
  for (const MemoryRow& row : memoryRows) {
    for (const size_t bytes : suite.sizes({2_MiB, perf::gpuOrCpu(1_GiB, 8_MiB)})) {
      suite.run(nameOf("memory", row.step).then({bytes}).quickIf(row.quick && bytes == 2_MiB),
                [&](perf::Case& c) { partner.runCase([&] { row.measure(c, partner, bytes); }); });
    }
  }
  for (const Row& row : rows) {
    suite.run(nameOf(row.subject, row.step).quickIf(row.quick),
              [&](perf::Case& c) { partner.runCase([&] { row.measure(c, partner); }); });
  }
  try {
    partner.finish();
  } catch (const perf::Failure& failure) {
    suite.fail("clean-up", failure.what());
  }
}

}  // namespace

int main(int argc, char* argv[]) {
  perf::serveIfChild(argc, argv, serve);
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite(declare);
}
