// Many 3D copies, by one call of hipMemcpy3DBatchAsync or by a loop of hipMemcpy3DAsync.
#pragma once

#include "bursts.h"

namespace copies {

// `count` boxes of one extent, which lie one after another in two buffers.
struct Boxes {
  Boxes(const perf::Direction& direction, hipExtent extent, size_t count)
      : extent(extent),
        count(count),
        kind(direction.kind),
        src(direction.source,
            {extent.width, extent.height * extent.depth * count, pitchWithGap(extent.width)}),
        dst(direction.destination, src.shape()) {}

  void* startOf(const perf::Buffer& buffer, size_t box) const {
    return buffer.data<char>() + box * extent.depth * extent.height * buffer.pitch();
  }

  const hipExtent extent;
  const size_t count;
  const hipMemcpyKind kind;
  const perf::Buffer src;
  const perf::Buffer dst;
  const perf::Stream stream;
};

inline void timeLoop(perf::Case& c, const Boxes& boxes) {
  const auto end = [&](const perf::Buffer& buffer, size_t box) {
    return make_hipPitchedPtr(boxes.startOf(buffer, box), buffer.pitch(), boxes.extent.width,
                              boxes.extent.height);
  };
  std::vector<hipMemcpy3DParms> list(boxes.count);
  for (size_t box = 0; box < boxes.count; ++box) {
    list[box].srcPtr = end(boxes.src, box);
    list[box].dstPtr = end(boxes.dst, box);
    list[box].extent = boxes.extent;
    list[box].kind = boxes.kind;
  }
  c.expectCopy(boxes.dst, boxes.src);
  timeBurst(c, boxes.stream, boxes.count, [&] {
    for (const hipMemcpy3DParms& copy : list) {
      HIPCHECK(hipMemcpy3DAsync(&copy, boxes.stream));
    }
  });
}

constexpr const char* lacks3DBatch = "needs hipMemcpy3DBatchAsync, from ROCm 7.1 or CUDA 12.8";

#if HIPPERF_HAS_BATCH_COPY
inline void timeBatch(perf::Case& c, const Boxes& boxes) {
  const auto hipMemcpy3DBatchAsync = perf::platform::findMemcpy3DBatchAsync();
  perf::skipUnless(hipMemcpy3DBatchAsync != nullptr, lacks3DBatch);
  const auto end = [&](const perf::Buffer& buffer, size_t box) {
    hipMemcpy3DOperand operand{};
    operand.type = hipMemcpyOperandTypePointer;
    operand.op.ptr.ptr = boxes.startOf(buffer, box);
    operand.op.ptr.rowLength = buffer.pitch();
    operand.op.ptr.layerHeight = boxes.extent.height;
    return operand;
  };
  std::vector<hipMemcpy3DBatchOp> list(boxes.count);
  for (size_t box = 0; box < boxes.count; ++box) {
    list[box].src = end(boxes.src, box);
    list[box].dst = end(boxes.dst, box);
    list[box].extent = boxes.extent;
    list[box].srcAccessOrder = hipMemcpySrcAccessOrderStream;
  }
  c.expectCopy(boxes.dst, boxes.src);
  timeBurst(c, boxes.stream, boxes.count, [&] {
    size_t failedIndex = 0;
    HIPCHECK(hipMemcpy3DBatchAsync(list.size(), list.data(), &failedIndex, 0, boxes.stream));
  });
}
#else
inline void timeBatch(perf::Case& /*c*/, const Boxes& /*boxes*/) { throw perf::Skip(lacks3DBatch); }
#endif

}  // namespace copies
