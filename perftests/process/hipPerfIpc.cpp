// Measures sharing between two processes on one GPU: exporting, opening and closing the handles of
// memory and events, copies through an opened handle, and the latency of a signal.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include "../support/calls/call_cost.h"
#include "../support/processes/ipc_partner.h"

namespace {

using namespace processes;
using perf::Content;
using perf::Memory;

// Each pass exports a new allocation, because a runtime may remember the handle of an old one.
void measureMemoryExport(perf::Case& c, IpcPartner& partner, size_t bytes) {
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

void measureMemoryOpen(perf::Case& c, IpcPartner& partner, size_t bytes) {
  const Message offer = partner.ask({Task::offerMemory, bytes, Content::newPattern()});
  std::optional<OpenedMemory> opened;
  calls::verifyAtEnd(c, [&] { opened.value().region().check(offer.content); });
  c.timeCustom([&] {
    opened.reset();
    return perf::secondsOf([&] { opened.emplace(offer.memory, bytes); });
  });
}

// A closed handle leaves nothing to check, so the two closing cases are flagged `unverified`.
void measureMemoryClose(perf::Case& c, IpcPartner& partner, size_t bytes) {
  const Message offer = partner.ask({Task::offerMemory, bytes});
  c.timeCustom([&] {
    std::optional<OpenedMemory> opened(std::in_place, offer.memory, bytes);
    return perf::secondsOf([&] { opened.reset(); });
  });
}

void measureCopy(perf::Case& c, IpcPartner& partner, size_t bytes, bool writes) {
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

// A round trip is a kernel in this process, and then one in the other, on memory that they share.
struct RoundTrips {
  RoundTrips(perf::Case& c, IpcPartner& partner)
      : partner(partner),
        counter(partner.ask({Task::offerMemory, sizeof(uint64_t)}).memory, sizeof(uint64_t)),
        baton(c, counter.region().data<uint64_t>()) {}

  void shareOwnEvent(const hipIpcEventHandle_t& handle) const {
    Message request{Task::openEvent};
    request.event = handle;
    partner.ask(request);
  }
  hipIpcEventHandle_t newForeignEvent() const { return partner.ask({Task::offerEvent}).event; }

  // A wait sees only the records that came before it, so the processes need a message too.
  void byEvents(hipEvent_t own, hipEvent_t foreign) {
    baton.pass(stream);
    HIPCHECK(hipEventRecord(own, stream));
    partner.ask({Task::passByEvents, 0, {}, baton.takeTurn()});
    HIPCHECK(hipEventSynchronize(foreign));
  }

  void byMessages() {
    baton.pass(stream);
    HIPCHECK(hipStreamSynchronize(stream));
    partner.ask({Task::passAndWait, 0, {}, baton.takeTurn()});
  }

  IpcPartner& partner;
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
void timeEventCall(perf::Case& c, IpcPartner& partner, double (*pass)(const RoundTrips&, Events&)) {
  std::optional<RoundTrips> trips;
  std::optional<Events> events;
  // This comes before the baton's own check.
  calls::verifyAtEnd(c, [&] {
    trips->shareOwnEvent(events->ownHandle);
    trips->byEvents(*events->own, *events->foreign);
  });
  events.emplace(trips.emplace(c, partner));
  c.timeCustom([&] { return pass(*trips, *events); });
}

void measureEventExport(perf::Case& c, IpcPartner& partner) {
  timeEventCall(c, partner, [](const RoundTrips& /*trips*/, Events& events) {
    const OwnEvent& fresh = events.own.emplace();
    return perf::secondsOf([&] { events.ownHandle = fresh.exportHandle(); });
  });
}

// A handle is opened only once, because on ROCm closing it cuts later openers off from the event.
void measureEventOpen(perf::Case& c, IpcPartner& partner) {
  timeEventCall(c, partner, [](const RoundTrips& trips, Events& events) {
    events.foreign.reset();
    const hipIpcEventHandle_t handle = trips.newForeignEvent();
    return perf::secondsOf([&] { events.foreign.emplace(handle); });
  });
}

void measureEventClose(perf::Case& c, IpcPartner& partner) {
  c.timeCustom([&] {
    std::optional<OpenedEvent> opened(std::in_place, partner.ask({Task::offerEvent}).event);
    return perf::secondsOf([&] { opened.reset(); });
  });
}

void measureSignalByEvents(perf::Case& c, IpcPartner& partner) {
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

void measureSignalByMessages(perf::Case& c, IpcPartner& partner) {
  RoundTrips trips(c, partner);
  c.timeOnHost([&] { trips.byMessages(); });
}

struct MemoryRow {
  const char* step;
  void (*measure)(perf::Case&, IpcPartner&, size_t bytes);
  bool quick;
};

constexpr MemoryRow memoryRows[] = {
    {"export", measureMemoryExport, false},
    {"open", measureMemoryOpen, true},
    {"close", measureMemoryClose, false},
    {"copy-from",
     [](perf::Case& c, IpcPartner& p, size_t bytes) { measureCopy(c, p, bytes, false); }, false},
    {"copy-to", [](perf::Case& c, IpcPartner& p, size_t bytes) { measureCopy(c, p, bytes, true); },
     true},
};

struct Row {
  const char* subject;
  const char* step;
  void (*measure)(perf::Case&, IpcPartner&);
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
  IpcPartner partner;
  for (const MemoryRow& row : memoryRows) {
    for (const size_t bytes : suite.sizes({2_MiB, perf::gpuOrCpu(1_GiB, 8_MiB)})) {
      suite.run(nameOf("memory", row.step).then({bytes}).quickIf(row.quick && bytes == 2_MiB),
                [&](perf::Case& c) { partner.lendTo([&] { row.measure(c, partner, bytes); }); });
    }
  }
  for (const Row& row : rows) {
    suite.run(nameOf(row.subject, row.step).quickIf(row.quick),
              [&](perf::Case& c) { partner.lendTo([&] { row.measure(c, partner); }); });
  }
  try {
    partner.dismiss();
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
