#include "events.h"

#include "call.h"
#include "devices.h"
#include "queue.h"

struct hiphost::Event {
  int device;
  unsigned flags;
  std::optional<Mark> recorded = std::nullopt;
  long long nanoseconds = 0;
};

using namespace hiphost;

namespace {

Handles<Event> events("event");

hipError_t create(const char* api, hipEvent_t* event, unsigned flags) {
  return call(api, [&] {
    require(flags <= (hipEventBlockingSync | hipEventDisableTiming | hipEventInterprocess));
    require((flags & hipEventInterprocess) == 0 || (flags & hipEventDisableTiming) != 0);
    answer(event) = events.add({currentDevice(), flags});
  });
}

// Returns whether there was anything to wait for.
bool waitFor(hipEvent_t handle) {
  const std::optional<Mark> mark = events.find(handle)->recorded;
  const bool pending = mark && !reached(*mark);
  if (pending) {
    runUntil(*mark);
  }
  return pending;
}

const Event& timedEvent(hipEvent_t handle) {
  const Event& event = *events.find(handle);
  require(event.recorded && (event.flags & hipEventDisableTiming) == 0, hipErrorInvalidHandle);
  require(reached(*event.recorded), hipErrorNotReady);
  return event;
}

}  // namespace

hipError_t hipEventCreate(hipEvent_t* event) { return create(__func__, event, hipEventDefault); }

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  return create(__func__, event, flags);
}

hipError_t hipEventDestroy(hipEvent_t event) {
  return call(__func__, [&] { events.remove(event); });
}

void hiphost::recordEvent(hipEvent_t event, hipStream_t stream) {
  const std::shared_ptr<Event> owner = events.find(event);
  require(owner->device == findStream(stream).device, hipErrorInvalidHandle);
  owner->recorded = enqueue(findStream(stream), [weak = std::weak_ptr(owner)] {
    if (const auto alive = weak.lock()) {
      alive->nanoseconds = clock64();
    }
  });
  // Another process cannot make this one's queued work run, so the work runs now.
  if ((owner->flags & hipEventInterprocess) != 0) {
    waitFor(event);
  }
}

hipError_t hipIpcGetEventHandle(hipIpcEventHandle_t* handle, hipEvent_t event) {
  return call(__func__, [&] {
    require((events.find(event)->flags & hipEventInterprocess) != 0, hipErrorInvalidHandle);
    answer(handle) = {{1}};
  });
}

// The exporter's event is complete as soon as it is recorded, so any complete event will do.
hipError_t hipIpcOpenEventHandle(hipEvent_t* event, hipIpcEventHandle_t handle) {
  return call(__func__, [&] {
    require(handle.reserved[0] == 1, hipErrorInvalidHandle);
    answer(event) = events.add({currentDevice(), hipEventInterprocess | hipEventDisableTiming});
  });
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return call(__func__, [&] { recordEvent(event, stream); });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return call(__func__, [&] { waitFor(event); });
}

// The first poll runs the pending work and still answers "not ready". That exposes a caller which
// polls once and assumes that the work is done.
hipError_t hipEventQuery(hipEvent_t event) {
  bool pending = false;
  const hipError_t error = call(__func__, [&] { pending = waitFor(event); });
  return pending ? hipErrorNotReady : error;
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  return call(__func__, [&] {
    const Event& first = timedEvent(start);
    const Event& second = timedEvent(stop);
    require(first.device == second.device, hipErrorInvalidHandle);
    answer(milliseconds) = static_cast<float>(second.nanoseconds - first.nanoseconds) / 1e6F;
  });
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  return call(__func__, [&] {
    require(flags == 0);
    Stream& waiting = findStream(stream);
    const std::optional<Mark> mark = events.find(event)->recorded;
    if (mark && !damageOfThisCall().drop) {
      enqueue(waiting, [] {}, {*mark});
    }
  });
}
