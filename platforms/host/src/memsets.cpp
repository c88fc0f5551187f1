// The memset calls. As on a GPU, those without a stream are queued on the null stream, and
// block only when they write to host memory.
#include <algorithm>

#include "box.h"
#include "call.h"

using namespace hiphost;

namespace {

template <typename Element>
void enqueueFill(const Box& dst, Element value, hipExtent extent, hipStream_t stream) {
  require(checkBox(dst, extent) != nullptr || extent.width == 0);
  require(reinterpret_cast<uintptr_t>(dst.data) % sizeof(Element) == 0);
  enqueueWrite(findStream(stream), dst, extent, [=](size_t y, size_t z) {
    std::fill_n(reinterpret_cast<Element*>(dst.row(y, z)), extent.width / sizeof(Element), value);
  });
}

template <typename Element>
hipError_t fill(const char* api, const Box& dst, Element value, hipExtent extent,
                std::optional<hipStream_t> stream) {
  return call(api, [&] {
    enqueueFill(dst, value, extent, stream.value_or(nullptr));
    const Allocation* allocation = findAllocation(dst.data);
    if (!stream && allocation != nullptr && !allocation->onDevice()) {
      finish(findStream(nullptr));
    }
  });
}

template <typename Element>
hipError_t fillLinear(const char* api, void* dst, Element value, size_t count,
                      std::optional<hipStream_t> stream = std::nullopt) {
  const size_t bytes = count * sizeof(Element);
  return fill(api, pitchedBox(dst, bytes, 1), value, {bytes, 1, 1}, stream);
}

hipError_t fillPitched(const char* api, const hipPitchedPtr& dst, int value, hipExtent extent,
                       std::optional<hipStream_t> stream = std::nullopt) {
  return fill(api, pitchedBox(dst.ptr, dst.pitch, dst.ysize), static_cast<unsigned char>(value),
              extent, stream);
}

}  // namespace

void hiphost::enqueueMemset(const hipMemsetParams& fill, hipStream_t stream) {
  const hipExtent extent = {fill.width * fill.elementSize, fill.height, 1};
  const Box dst = pitchedBox(fill.dst, fill.height == 1 ? extent.width : fill.pitch, fill.height);
  if (fill.elementSize == 1) {
    enqueueFill(dst, static_cast<uint8_t>(fill.value), extent, stream);
  } else if (fill.elementSize == 2) {
    enqueueFill(dst, static_cast<uint16_t>(fill.value), extent, stream);
  } else {
    require(fill.elementSize == 4);
    enqueueFill(dst, fill.value, extent, stream);
  }
}

hipError_t hipMemset(void* dst, int value, size_t bytes) {
  return fillLinear(__func__, dst, static_cast<unsigned char>(value), bytes);
}

hipError_t hipMemsetAsync(void* dst, int value, size_t bytes, hipStream_t stream) {
  return fillLinear(__func__, dst, static_cast<unsigned char>(value), bytes, stream);
}

hipError_t hipMemsetD8(hipDeviceptr_t dst, unsigned char value, size_t count) {
  return fillLinear(__func__, dst, value, count);
}

hipError_t hipMemsetD8Async(hipDeviceptr_t dst, unsigned char value, size_t count,
                            hipStream_t stream) {
  return fillLinear(__func__, dst, value, count, stream);
}

hipError_t hipMemsetD16(hipDeviceptr_t dst, unsigned short value, size_t count) {
  return fillLinear(__func__, dst, value, count);
}

hipError_t hipMemsetD16Async(hipDeviceptr_t dst, unsigned short value, size_t count,
                             hipStream_t stream) {
  return fillLinear(__func__, dst, value, count, stream);
}

hipError_t hipMemsetD32(hipDeviceptr_t dst, int value, size_t count) {
  return fillLinear(__func__, dst, value, count);
}

hipError_t hipMemsetD32Async(hipDeviceptr_t dst, int value, size_t count, hipStream_t stream) {
  return fillLinear(__func__, dst, value, count, stream);
}

hipError_t hipMemset2D(void* dst, size_t pitch, int value, size_t width, size_t height) {
  return fillPitched(__func__, {dst, pitch, width, height}, value, {width, height, 1});
}

hipError_t hipMemset2DAsync(void* dst, size_t pitch, int value, size_t width, size_t height,
                            hipStream_t stream) {
  return fillPitched(__func__, {dst, pitch, width, height}, value, {width, height, 1}, stream);
}

hipError_t hipMemset3D(hipPitchedPtr dst, int value, hipExtent extent) {
  return fillPitched(__func__, dst, value, extent);
}

hipError_t hipMemset3DAsync(hipPitchedPtr dst, int value, hipExtent extent, hipStream_t stream) {
  return fillPitched(__func__, dst, value, extent, stream);
}
