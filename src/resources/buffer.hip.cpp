#include "perf/buffer.h"

#include <array>

#include "perf/capabilities.h"
#include "perf/detail/progress.h"
#include "perf/detail/text.h"
#include "perf/verify.h"
#include "resources/span.h"

namespace perf {
namespace {

constexpr size_t guardBytes = 4_KiB;
// The two guards differ, so that a copy that takes guard or padding bytes along is noticed.
constexpr Content sourceGuard = Content::repeating(uint8_t{0x5A});
constexpr Content destinationGuard = Content::repeating(uint8_t{0xA5});

// Returns whether the CPU, rather than a kernel, writes and compares this span. A kernel does large
// pinned blocks, because a GPU goes through them faster than the CPU.
bool hostDoesTheWork(const Span& span, Memory memory) {
  const bool kernelIsFaster = platform::isGpu && span.width * span.rows >= 32_MiB;
  return memory == Memory::pageable || memory == Memory::registered ||
         (isHostMemory(memory) && !kernelIsFaster);
}

void write(const Span& span, const Place& place) {
  if (span.width == 0) {
    return;
  }
  if (hostDoesTheWork(span, place.memory)) {
    writeOnHost(span);
  } else {
    const DeviceScope scope(place.device);
    writeOnDevice(span);
  }
  reportProgress();
}

Mismatch compare(const Span& span, const Place& place) {
  reportProgress();
  if (span.width == 0) {
    return {};
  }
  if (hostDoesTheWork(span, place.memory)) {
    return compareOnHost(span);
  }
  const DeviceScope scope(place.device);
  return compareOnDevice(span);
}

void checkSpan(const Span& span, const Region& region, const char* what) {
  if (const Mismatch mismatch = compare(span, region.place()); mismatch.offset != noMismatch) {
    failAtMismatch(span, mismatch, what,
                   span.data + mismatch.offset - region.data<unsigned char>());
  }
}

std::array<Span, 3> surroundingsOf(const Region& region, size_t bytesBefore, size_t bytesAfter,
                                   const Content& guard) {
  auto* data = region.data<unsigned char>();
  const Shape& shape = region.shape();
  return {{{data - bytesBefore, bytesBefore, 1, bytesBefore, guard},
           {data + shape.width, shape.pitch - shape.width, shape.rows, shape.pitch, guard},
           {data + shape.bytesWithPadding(), bytesAfter, 1, bytesAfter, guard}}};
}

}  // namespace

void failAtMismatch(const Span& span, const Mismatch& mismatch, const char* what,
                    ptrdiff_t offset) {
  const unsigned expected = span.expectedByte(mismatch.offset);
  // The comparison finds only the place, and the byte is then read again.
  if (mismatch.found == expected) {
    throw Failure(
        mismatchText(format("the data arrived late: the %s at offset %td was still wrong "
                            "when the work was reported done, and right a moment later",
                            what, offset)));
  }
  throw WrongByte(mismatchText(format("first bad %s at offset %td: found 0x%02x, expected 0x%02x",
                                      what, offset, mismatch.found, expected)),
                  mismatch.offset, mismatch.found, expected);
}

Span rowsOf(const Region& region, const Content& content) {
  const Shape& shape = region.shape();
  return {region.data<unsigned char>(), shape.width, shape.rows, shape.pitch, content};
}

Content Content::newPattern() {
  // Seeds lie so far apart that no pattern is a shifted copy of another within any buffer.
  static uint64_t seed = 0;
  return {seed += (uint64_t{1} << 40) + 1, 0};
}

Region::Region(Place place, void* data, Shape shape, size_t guardBytesBefore,
               size_t guardBytesAfter)
    : Data(place, shape),
      data_(data),
      guardBytesBefore_(guardBytesBefore),
      guardBytesAfter_(guardBytesAfter) {}

void Region::fill(const Content& content) const {
  write(rowsOf(*this, content), place());
  for (const Span& span : surroundingsOf(*this, guardBytesBefore_, guardBytesAfter_, sourceGuard)) {
    write(span, place());
  }
}

void Region::poison(const Content& expected) const {
  write(rowsOf(*this, expected.inverse()), place());
  setGuards();
}

void Region::check(const Content& expected) const {
  checkSpan(rowsOf(*this, expected), *this, "byte");
  checkGuards();
}

void Region::setGuards() const {
  for (const Span& span :
       surroundingsOf(*this, guardBytesBefore_, guardBytesAfter_, destinationGuard)) {
    write(span, place());
  }
}

void Region::checkGuards() const {
  for (const Span& span :
       surroundingsOf(*this, guardBytesBefore_, guardBytesAfter_, destinationGuard)) {
    try {
      checkSpan(span, *this, "guard or padding byte");
    } catch (const WrongByte& wrong) {
      throw Failure(wrong.what());  // The original programs reword a WrongByte as one of the data.
    }
  }
}

Buffer::Buffer(Place place, Shape shape, size_t misalignment)
    : Allocation(place, guardBytes + misalignment + shape.bytesWithPadding() + guardBytes),
      Region(place, Allocation::data<char>() + guardBytes + misalignment, shape,
             guardBytes + misalignment, guardBytes) {}

}  // namespace perf
