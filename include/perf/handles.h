// Classes that own HIP resources other than memory, such as streams and events.
#pragma once

#include "perf/check.h"
#include "perf/detail/not_copied.h"

namespace perf {

class Stream : NotCopied {
 public:
  explicit Stream(unsigned flags = hipStreamDefault);
  ~Stream();
  operator hipStream_t() const { return stream_; }

 private:
  hipStream_t stream_ = nullptr;
};

class Event : NotCopied {
 public:
  explicit Event(unsigned flags = hipEventDefault);
  ~Event();
  operator hipEvent_t() const { return event_; }

 private:
  hipEvent_t event_ = nullptr;
};

// Returns the seconds between two events. Both must have completed.
double elapsedSeconds(hipEvent_t start, hipEvent_t stop);

// Makes a device current, and restores the previous one when it is destroyed.
class DeviceScope : NotCopied {
 public:
  explicit DeviceScope(int device);
  ~DeviceScope();

 private:
  int previous_ = 0;
};

// Lets device `from` reach the memory of device `to` until this object is destroyed. Skips the case
// if the devices do not allow that.
class PeerAccess : NotCopied {
 public:
  PeerAccess(int from, int to);
  ~PeerAccess();

 private:
  int from_;
  int to_;
};

}  // namespace perf
