#include "perf/handles.h"

#include "perf/detail/text.h"
#include "perf/device.h"

namespace perf {

Stream::Stream(unsigned flags) { HIPCHECK(hipStreamCreateWithFlags(&stream_, flags)); }

Stream::~Stream() { HIPCHECK_LATER(hipStreamDestroy(stream_)); }

Event::Event(unsigned flags) { HIPCHECK(hipEventCreateWithFlags(&event_, flags)); }

Event::~Event() { HIPCHECK_LATER(hipEventDestroy(event_)); }

double elapsedSeconds(hipEvent_t start, hipEvent_t stop) {
  float milliseconds = 0;
  HIPCHECK(hipEventElapsedTime(&milliseconds, start, stop));
  return milliseconds / 1e3;
}

DeviceScope::DeviceScope(int device) {
  HIPCHECK(hipGetDevice(&previous_));
  HIPCHECK(hipSetDevice(device));
}

DeviceScope::~DeviceScope() { HIPCHECK_LATER(hipSetDevice(previous_)); }

PeerAccess::PeerAccess(int from, int to) : from_(from), to_(to) {
  skipUnless(canAccessPeer(from, to), format("GPU %d has no peer access to GPU %d", from, to));
  const DeviceScope scope(from);
  HIPCHECK(hipDeviceEnablePeerAccess(to, 0));
}

PeerAccess::~PeerAccess() {
  int previous = from_;
  HIPCHECK_LATER(hipGetDevice(&previous));
  HIPCHECK_LATER(hipSetDevice(from_));
  HIPCHECK_LATER(hipDeviceDisablePeerAccess(to_));
  HIPCHECK_LATER(hipSetDevice(previous));
}

}  // namespace perf
