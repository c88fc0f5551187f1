// The stream calls.
#include <algorithm>

#include "call.h"
#include "devices.h"
#include "queue.h"

using namespace hiphost;

namespace {

constexpr int leastPriority = 1;
constexpr int greatestPriority = -1;

hipError_t create(const char* api, hipStream_t* stream, unsigned flags, int priority) {
  return call(api, [&] {
    require(flags <= hipStreamNonBlocking);
    answer(stream) = createStream(flags, std::clamp(priority, greatestPriority, leastPriority));
  });
}

}  // namespace

hipError_t hipStreamCreate(hipStream_t* stream) {
  return create(__func__, stream, hipStreamDefault, 0);
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return create(__func__, stream, flags, 0);
}

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority) {
  return create(__func__, stream, flags, priority);
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  return call(__func__, [&] { destroyStream(stream); });
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return call(__func__, [&] { finish(findStream(stream)); });
}

hipError_t hipDeviceSynchronize() {
  return call(__func__, [] { finishDevice(currentDevice()); });
}

// The first poll runs the pending work and still answers "not ready". That exposes a caller which
// polls once and assumes that the work is done.
hipError_t hipStreamQuery(hipStream_t stream) {
  bool busy = false;
  const hipError_t error = call(__func__, [&] {
    busy = !findStream(stream).pending.empty();
    finish(findStream(stream));
  });
  return error == hipSuccess && busy ? hipErrorNotReady : error;
}

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags) {
  return call(__func__, [&] { answer(flags) = findStream(stream).flags; });
}

hipError_t hipStreamGetPriority(hipStream_t stream, int* priority) {
  return call(__func__, [&] { answer(priority) = findStream(stream).priority; });
}

hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call(__func__, [&] {
    answer(least) = leastPriority;
    answer(greatest) = greatestPriority;
  });
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* userData,
                                unsigned flags) {
  return call(__func__, [&] {
    require(callback != nullptr && flags == 0);
    enqueueDeviceWork(findStream(stream), [=] { callback(stream, hipSuccess, userData); });
  });
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void* userData) {
  return call(__func__, [&] {
    require(function != nullptr);
    enqueueDeviceWork(findStream(stream), [=] { function(userData); });
  });
}

// The mask is kept and reported, and changes nothing about how kernels run.
hipError_t hipExtStreamCreateWithCUMask(hipStream_t* stream, uint32_t words, const uint32_t* mask) {
  return call(__func__, [&] {
    require(words == 1 && mask != nullptr && *mask != 0 && *mask >> computeUnits == 0);
    answer(stream) = createStream(hipStreamDefault, 0);
    (*stream)->computeUnitMask = *mask;
  });
}

hipError_t hipExtStreamGetCUMask(hipStream_t stream, uint32_t words, uint32_t* mask) {
  return call(__func__, [&] {
    require(words == 1);
    answer(mask) = findStream(stream).computeUnitMask;
  });
}
