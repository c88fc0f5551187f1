// Measures the twelve memset calls, on aligned and unaligned targets. A size given to `--sizes` is
// in bytes: the length of a linear fill, or the width of a row.
//
// The Async calls are timed by events. The others may return early, so the host's clock runs until
// the null stream is idle. A kernel has written the managed pages when timing starts, which puts
// them on the device, except on AMD GPUs without XNACK.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include <algorithm>

#include "../support/copies/bursts.h"
#include "perf/perf.h"

namespace {

using perf::Memory;

constexpr uint8_t value8 = 17;
constexpr uint16_t value16 = 311;
constexpr uint32_t value32 = 123456;

struct Layout {
  size_t elementBytes;
  perf::Content content;
  size_t height = 1;
  size_t depth = 1;

  bool isLinear() const { return height == 1; }
};

constexpr Layout of8Bits{1, perf::Content::repeating(value8)};
constexpr Layout of16Bits{2, perf::Content::repeating(value16)};
constexpr Layout of32Bits{4, perf::Content::repeating(value32)};
constexpr Layout plane{1, of8Bits.content, 32};
constexpr Layout volume{1, of8Bits.content, 16, 4};

struct Fill {
  void* dst;
  size_t pitch;
  hipExtent extent;  // The width counts elements, not bytes.
  hipStream_t stream;

  hipPitchedPtr pitched() const {
    return make_hipPitchedPtr(dst, pitch, extent.width, extent.height);
  }
};

enum class Queue { nullStream, ownStream };

struct Api {
  const char* name;
  Layout layout;
  Queue queue;
  void (*call)(const Fill&);
};

constexpr Api apis[] = {
    {"hipMemset", of8Bits, Queue::nullStream,
     [](const Fill& f) { HIPCHECK(hipMemset(f.dst, value8, f.extent.width)); }},
    {"hipMemsetAsync", of8Bits, Queue::ownStream,
     [](const Fill& f) { HIPCHECK(hipMemsetAsync(f.dst, value8, f.extent.width, f.stream)); }},
    {"hipMemsetD8", of8Bits, Queue::nullStream,
     [](const Fill& f) { HIPCHECK(hipMemsetD8(f.dst, value8, f.extent.width)); }},
    {"hipMemsetD8Async", of8Bits, Queue::ownStream,
     [](const Fill& f) { HIPCHECK(hipMemsetD8Async(f.dst, value8, f.extent.width, f.stream)); }},
    {"hipMemsetD16", of16Bits, Queue::nullStream,
     [](const Fill& f) { HIPCHECK(hipMemsetD16(f.dst, value16, f.extent.width)); }},
    {"hipMemsetD16Async", of16Bits, Queue::ownStream,
     [](const Fill& f) { HIPCHECK(hipMemsetD16Async(f.dst, value16, f.extent.width, f.stream)); }},
    {"hipMemsetD32", of32Bits, Queue::nullStream,
     [](const Fill& f) { HIPCHECK(hipMemsetD32(f.dst, value32, f.extent.width)); }},
    {"hipMemsetD32Async", of32Bits, Queue::ownStream,
     [](const Fill& f) { HIPCHECK(hipMemsetD32Async(f.dst, value32, f.extent.width, f.stream)); }},
    {"hipMemset2D", plane, Queue::nullStream,
     [](const Fill& f) {
       HIPCHECK(hipMemset2D(f.dst, f.pitch, value8, f.extent.width, f.extent.height));
     }},
    {"hipMemset2DAsync", plane, Queue::ownStream,
     [](const Fill& f) {
       HIPCHECK(
           hipMemset2DAsync(f.dst, f.pitch, value8, f.extent.width, f.extent.height, f.stream));
     }},
    {"hipMemset3D", volume, Queue::nullStream,
     [](const Fill& f) { HIPCHECK(hipMemset3D(f.pitched(), value8, f.extent)); }},
    {"hipMemset3DAsync", volume, Queue::ownStream,
     [](const Fill& f) { HIPCHECK(hipMemset3DAsync(f.pitched(), value8, f.extent, f.stream)); }},
};

// The memory to fill. An unaligned target starts one element past an aligned address, and has an
// odd number of elements.
struct Target {
  Memory memory;
  size_t widthBytes;
  bool unaligned;
};

void measure(perf::Case& c, const Api& api, const Target& target) {
  const Layout& layout = api.layout;
  const perf::Shape shape =
      layout.isLinear() ? perf::Shape(target.widthBytes)
                        : perf::Shape::aligned(target.widthBytes, layout.height * layout.depth);
  const perf::Buffer dst(target.memory, shape, target.unaligned ? layout.elementBytes : 0);
  const hipExtent extent =
      make_hipExtent(shape.width / layout.elementBytes, layout.height, layout.depth);
  Fill fill{dst.data(), shape.pitch, extent, nullptr};
  c.expectFill(dst, layout.content);
  if (api.queue == Queue::ownStream) {
    const perf::Stream stream;
    fill.stream = stream;
    if (perf::platform::pinnedMemsetsBlock && target.memory == Memory::pinned) {
      c.setMayBlock();
    }
    c.timeOn(stream, [&] { api.call(fill); });
  } else {
    // The calls without Async may return with the fill still queued, so the time includes a wait.
    c.timeOnHost([&] {
      api.call(fill);
      HIPCHECK(hipStreamSynchronize(nullptr));
    });
  }
}

void measureAdvancing(perf::Case& c, const perf::Shape& pieces) {
  const perf::Buffer dst(Memory::device, pieces);
  const perf::Stream stream;
  c.expectFill(dst, of8Bits.content);
  copies::timeBurst(c, stream, pieces.rows, [&] {
    for (size_t offset = 0; offset < pieces.bytesWithPadding(); offset += pieces.pitch) {
      HIPCHECK(hipMemsetAsync(dst.data<char>() + offset, value8, pieces.width, stream));
    }
  });
}

// Returns the sizes, each rounded up to a whole number of elements, and to an odd number if `odd`.
// Sizes that become equal are kept once.
std::vector<size_t> widthsOf(const std::vector<size_t>& sizes, size_t elementBytes, bool odd) {
  std::vector<size_t> widths;
  for (const size_t bytes : sizes) {
    const size_t width =
        (perf::divideRoundingUp(bytes, elementBytes) | (odd ? 1 : 0)) * elementBytes;
    if (std::find(widths.begin(), widths.end(), width) == widths.end()) {
      widths.push_back(width);
    }
  }
  return widths;
}

perf::Name nameOf(const Api& api, const Target& target) {
  std::string size = perf::formatBytes(target.widthBytes);
  for (const size_t count : {api.layout.height, api.layout.depth}) {
    size += count > 1 ? "x" + std::to_string(count) : "";
  }
  const bool standsForTheApi = target.unaligned && target.memory == Memory::device;
  const bool standsForTheMemory = !target.unaligned && &api == &apis[1];
  return perf::Name{
      perf::axis("api", api.name), perf::axis("memory", perf::nameOf(target.memory)),
      perf::axis("bytes", target.widthBytes * api.layout.height * api.layout.depth, "B").as(size),
      perf::axis("alignment", target.unaligned ? "unaligned" : "aligned")
          .as(target.unaligned ? "{}" : "")}
      .quickIf((standsForTheApi && target.widthBytes <= 64_KiB) ||
               (standsForTheMemory && target.widthBytes <= 4_MiB));
}

void runAll(perf::Suite& suite, const Api& api, Memory memory) {
  // --smoke gives the 2D and 3D calls rows of 200 bytes, which have padding and are quick to check.
  const size_t smokeBytes = api.layout.isLinear() ? 4_KiB : 200;
  for (const bool unaligned : {false, true}) {
    const std::vector<size_t> sizes = !unaligned ? suite.sizes({4_KiB, 4_MiB, 16_MiB}, smokeBytes)
                                      : memory == Memory::device
                                          ? suite.sizes({4_KiB, 4_MiB}, smokeBytes)
                                          : suite.sizes({4_KiB}, smokeBytes);
    for (const size_t widthBytes : widthsOf(sizes, api.layout.elementBytes, unaligned)) {
      const Target target{memory, widthBytes, unaligned};
      suite.run(nameOf(api, target), [&](perf::Case& c) { measure(c, api, target); });
    }
  }
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    for (const Api& api : apis) {
      runAll(suite, api, Memory::device);
      if (api.layout.isLinear()) {
        runAll(suite, api, Memory::pinned);
        runAll(suite, api, Memory::managed);
      }
    }
    copies::runAdvancing(suite,
                         {perf::axis("api", "hipMemsetAsync"), perf::axis("memory", "device")},
                         measureAdvancing);
  });
}
