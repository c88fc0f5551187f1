#include "perf/array.h"

#include "perf/capabilities.h"
#include "perf/detail/text.h"
#include "perf/device.h"

namespace perf {
namespace {

void requireArray(const Device& device, size_t elements, size_t rows) {
  int supported = 0;
  HIPCHECK(platform::getArraySupport(&supported, device.id));
  skipUnless(supported != 0, "needs image support");
  const hipDeviceProp_t& most = device.properties;
  const auto maxElements =
      static_cast<size_t>(rows == 1 ? most.maxTexture1D : most.maxTexture2D[0]);
  skipUnless(elements <= maxElements && rows <= static_cast<size_t>(most.maxTexture2D[1]),
             format("the device has no array of %zu x %zu elements", elements, rows));
}

size_t elementBytesOf(size_t widthBytes) { return widthBytes % 4 == 0 ? 4 : 1; }

Memory stagingMemory() {
  return platform::loadedRuntimeTakesInnerPointers() ? Memory::pinned : Memory::pageable;
}

}  // namespace

Array::Array(int device, size_t widthBytes, size_t rows)
    : Data({Memory::device, device}, {widthBytes, rows, widthBytes}) {
  const auto elementBytes = static_cast<int>(elementBytesOf(widthBytes));
  const size_t elements = widthBytes / elementBytes;
  requireArray(perf::device(device), elements, rows);
  const hipChannelFormatDesc element =
      hipCreateChannelDesc(8 * elementBytes, 0, 0, 0, hipChannelFormatKindSigned);
  const DeviceScope scope(device);
  skipUnlessRoomFor(Memory::device, bytes());
  checkAllocation(
      hipMallocArray(&array_, &element, elements, rows == 1 ? 0 : rows, hipArrayDefault),
      "hipMallocArray", Memory::device);
}

Array::~Array() { HIPCHECK_LATER(hipFreeArray(array_)); }

void Array::skipUnlessCopiesWorkWith(const Buffer& linear) const {
  if (shape().rows == 1) {
    return;
  }
  skipUnless(
      platform::arrayCopiesTakeAnyPitch || linear.pitch() % elementBytesOf(shape().width) == 0,
      "ROCm's array copies need a pitch of whole elements");
  // A Buffer's data follows its guard bytes, so it is always a pointer into an allocation.
  skipUnless(
      platform::loadedRuntimeTakesInnerPointers() || linear.place().memory == Memory::pageable,
      "needs ROCm 6.1 to copy between an array and the inside of an allocation");
}

void Array::fill(const Content& content) const {
  const DeviceScope scope(place().device);
  const Buffer staging(stagingMemory(), shape());
  staging.fill(content);
  HIPCHECK(hipMemcpy2DToArray(array_, 0, 0, staging.data(), pitch(), shape().width, shape().rows,
                              hipMemcpyHostToDevice));
  HIPCHECK(hipDeviceSynchronize());
}

void Array::poison(const Content& expected) const { fill(expected.inverse()); }

void Array::check(const Content& expected) const {
  const DeviceScope scope(place().device);
  const Buffer staging(stagingMemory(), shape());
  staging.poison(expected);
  HIPCHECK(hipMemcpy2DFromArray(staging.data(), pitch(), array_, 0, 0, shape().width, shape().rows,
                                hipMemcpyDeviceToHost));
  staging.check(expected);
}

}  // namespace perf
