// The code that the copy programs share. Each program lists its calls, and these functions run the
// cases of a call.
#pragma once

#include "perf/perf.h"

namespace copies {

// Says when a call's copy is complete, which decides how the call is timed.
enum class Completion {
  nullStream,  // The call blocks, but may leave a device copy queued on the null stream.
  onReturn,
  queued,
};

struct Copy {
  void* dst;
  void* src;
  perf::Shape shape;  // the shape of the linear memory, at either end
  hipMemcpyKind kind;
  hipStream_t stream;
  hipArray_t array = nullptr;  // For a copy to or from an array, this replaces dst or src.
  size_t offset = 0;           // the offset into a symbol
};

struct NamedShape {
  perf::Shape shape;
  std::string name;  // such as "16KiBx32"
};

struct Api {
  const char* name;
  Completion completion;
  void (*call)(const Copy&);
};

struct OneWayApi {
  hipMemcpyKind kind;
  Api api;
};

// Times a copy in the way that suits its call. Creates the copy's stream, if the call takes one.
inline void time(perf::Case& c, const Api& api, Copy copy) {
  const auto call = [&] { api.call(copy); };
  if (api.completion == Completion::nullStream) {
    c.timeBlockingCopy(call);
    return;
  }
  const perf::Stream stream;
  copy.stream = stream;
  if (api.completion == Completion::queued) {
    c.timeOn(stream, call);
  } else {
    c.timeOnHost(call);
  }
}

inline perf::Name nameOf(const Api& api, const perf::Direction& direction,
                         const NamedShape& shape) {
  const bool partlyPageable =
      direction.kind == hipMemcpyHostToHost && direction.source != direction.destination;
  perf::Name name = perf::copyName(api.name, direction)
                        .then({perf::axis("bytes", shape.shape.bytes(), "B").as(shape.name)})
                        .quickIf(shape.shape.bytes() <= 4_MiB && !partlyPageable);
  if (shape.shape.rows == 1) {
    return name;
  }
  const bool aligned = shape.shape.pitch % 2 == 0;
  return name.then(
      {perf::axis("rows", shape.shape.rows).hidden(),
       perf::axis("pitch", aligned ? "aligned" : "unaligned").as(aligned ? "" : "{}-pitch")});
}

inline std::vector<NamedShape> linearShapes(const std::vector<size_t>& sizes) {
  std::vector<NamedShape> shapes;
  shapes.reserve(sizes.size());
  for (const size_t bytes : sizes) {
    shapes.push_back({bytes, perf::formatBytes(bytes)});
  }
  return shapes;
}

// Returns a shape of 32 rows for each width. Unless --sizes chose the widths, it adds two shapes of
// many short rows: one with an aligned pitch, and one with an odd pitch, which some runtimes handle
// far more slowly.
inline std::vector<NamedShape> pitchedShapes(const std::vector<size_t>& widths) {
  std::vector<NamedShape> shapes;
  const auto add = [&](const perf::Shape& shape) {
    shapes.push_back({shape, perf::formatBytes(shape.width) + "x" + std::to_string(shape.rows)});
  };
  for (const size_t width : widths) {
    add(perf::Shape::aligned(width, 32));
  }
  if (perf::options().sizes.empty()) {
    const size_t rows = perf::smokeOr(8, 1024);
    add(perf::Shape::aligned(1000, rows));
    add({1000, rows, 1001});
  }
  return shapes;
}

// Returns false for the largest pitched shapes in pageable memory, unless --sizes asked for them.
// They take seconds to fill, and show nothing that the smaller ones do not.
inline bool isWorthRunning(const perf::Direction& direction, const perf::Shape& shape) {
  const bool pageable =
      direction.source == perf::Memory::pageable || direction.destination == perf::Memory::pageable;
  return !pageable || shape.rows == 1 || shape.bytes() <= 256_MiB || !perf::options().sizes.empty();
}

using Measure = void (*)(perf::Case&, const Api&, const perf::Direction&, const perf::Shape&);

inline void betweenBuffers(perf::Case& c, const Api& api, const perf::Direction& direction,
                           const perf::Shape& shape) {
  const perf::Ends ends(direction);
  const perf::Buffer src(ends.source, shape);
  const perf::Buffer dst(ends.destination, shape);
  c.expectCopy(dst, src);
  time(c, api, {dst.data(), src.data(), shape, direction.kind, nullptr});
}

inline void toArray(perf::Case& c, const Api& api, const perf::Direction& direction,
                    const perf::Shape& shape) {
  const perf::Ends ends(direction);
  const perf::Array dst(ends.destination.device, shape.width, shape.rows);
  const perf::Buffer src(ends.source, shape);
  dst.skipUnlessCopiesWorkWith(src);
  c.expectCopy(dst, src);
  time(c, api, {nullptr, src.data(), shape, direction.kind, nullptr, dst});
}

// In the peer directions the array is on the other GPU, as it is for toArray.
inline void fromArray(perf::Case& c, const Api& api, const perf::Direction& direction,
                      const perf::Shape& shape) {
  const perf::Ends ends(direction);
  const perf::Array src(ends.destination.device, shape.width, shape.rows);
  const perf::Buffer dst(direction.destination, shape);
  src.skipUnlessCopiesWorkWith(dst);
  c.expectCopy(dst, src);
  time(c, api, {dst.data(), nullptr, shape, direction.kind, nullptr, src});
}

inline void runAll(perf::Suite& suite, const Api& api,
                   const std::vector<perf::Direction>& directions,
                   const std::vector<NamedShape>& shapes, Measure measure = betweenBuffers) {
  for (const perf::Direction& direction : directions) {
    for (const NamedShape& shape : shapes) {
      if (isWorthRunning(direction, shape.shape)) {
        suite.run(nameOf(api, direction, shape),
                  [&](perf::Case& c) { measure(c, api, direction, shape.shape); });
      }
    }
  }
}

}  // namespace copies
