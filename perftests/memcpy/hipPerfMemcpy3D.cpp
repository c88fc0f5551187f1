// Measures hipMemcpy3D and hipMemcpy3DAsync on 4 slices of 16 rows, between pitched buffers, and
// hipMemcpy3DBatchAsync beside a loop of single copies. A size given to `--sizes` is the width of a
// row.
//
// The cases of the batch and the loop copy 8 to 1024 boxes, and their figure is for one box.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/copies/bursts.h"
#include "../support/copies/copy_case.h"

using copies::Completion;
using copies::Copy;

namespace {

constexpr size_t height = 16;
constexpr size_t depth = 4;

std::string nameOfBox(size_t width) {
  return perf::formatBytes(width) + perf::format("x%zux%zu", height, depth);
}

// --- One box ---

hipMemcpy3DParms describe(const Copy& c) {
  hipMemcpy3DParms copy{};
  copy.srcPtr = make_hipPitchedPtr(c.src, c.shape.pitch, c.shape.width, height);
  copy.dstPtr = make_hipPitchedPtr(c.dst, c.shape.pitch, c.shape.width, height);
  copy.extent = make_hipExtent(c.shape.width, height, depth);
  copy.kind = c.kind;
  return copy;
}

constexpr copies::Api apis[] = {
    {"hipMemcpy3D", Completion::nullStream,
     [](const Copy& c) {
       const hipMemcpy3DParms copy = describe(c);
       HIPCHECK(hipMemcpy3D(&copy));
     }},
    {"hipMemcpy3DAsync", Completion::queued,
     [](const Copy& c) {
       const hipMemcpy3DParms copy = describe(c);
       HIPCHECK(hipMemcpy3DAsync(&copy, c.stream));
     }},
};

// --- Many boxes, by a loop or by one batch call ---

// `count` boxes of one extent, which lie one after another in two buffers.
struct Boxes {
  Boxes(const perf::Direction& direction, hipExtent extent, size_t count)
      : extent(extent),
        count(count),
        kind(direction.kind),
        src(direction.source, {extent.width, extent.height * extent.depth * count,
                               copies::pitchWithGap(extent.width)}),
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

void timeLoop(perf::Case& c, const Boxes& boxes) {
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
  copies::timeBurst(c, boxes.stream, boxes.count, [&] {
    for (const hipMemcpy3DParms& copy : list) {
      HIPCHECK(hipMemcpy3DAsync(&copy, boxes.stream));
    }
  });
}

constexpr const char* lacks3DBatch = "needs hipMemcpy3DBatchAsync, from ROCm 7.1 or CUDA 12.8";

#if HIPPERF_HAS_BATCH_COPY
void timeBatch(perf::Case& c, const Boxes& boxes) {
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
  copies::timeBurst(c, boxes.stream, boxes.count, [&] {
    size_t failedIndex = 0;
    HIPCHECK(hipMemcpy3DBatchAsync(list.size(), list.data(), &failedIndex, 0, boxes.stream));
  });
}
#else
void timeBatch(perf::Case& /*c*/, const Boxes& /*boxes*/) { throw perf::Skip(lacks3DBatch); }
#endif

struct ManyCopies {
  const char* api;
  void (*time)(perf::Case&, const Boxes&);
};

constexpr ManyCopies loopAndBatch[] = {{"hipMemcpy3DAsync", timeLoop},
                                       {"hipMemcpy3DBatchAsync", timeBatch}};

void runMany(perf::Suite& suite, const perf::Direction& direction, size_t width, size_t count) {
  for (const ManyCopies& way : loopAndBatch) {
    const perf::Name name =
        perf::copyName(way.api, direction)
            .then({perf::axis("bytes", width * height * depth, "B").as(nameOfBox(width)),
                   perf::axis("copies", count).as("{}-copies")});
    const bool quick = way.time == timeBatch && direction.source == perf::Memory::pinned &&
                       width == 512 && count == 8;
    suite.run(name.quickIf(quick), [&](perf::Case& c) {
      way.time(c, Boxes(direction, make_hipExtent(width, height, depth), count));
    });
  }
}

void runBatches(perf::Suite& suite, const perf::Direction& direction) {
  for (const size_t width : suite.sizes({512, 64_KiB}, /*smokeBytes=*/200)) {
    runMany(suite, direction, width, perf::repeats(8));
  }
  if (perf::options().sizes.empty()) {
    runMany(suite, direction, 512, 128);
    runMany(suite, direction, 512, 1024);
  }
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    std::vector<copies::NamedShape> shapes;
    for (const size_t width : suite.sizes({4_KiB, 4_MiB, 16_MiB}, /*smokeBytes=*/200)) {
      shapes.push_back({perf::Shape::aligned(width, height * depth), nameOfBox(width)});
    }
    for (const copies::Api& api : apis) {
      copies::runAll(suite, api, perf::allDirections(), shapes);
    }
    for (const perf::Direction& direction : perf::allDirections()) {
      const bool pageable = direction.source == perf::Memory::pageable ||
                            direction.destination == perf::Memory::pageable;
      if (!pageable && direction.kind != hipMemcpyHostToHost &&
          direction.peer == perf::Peer::none) {
        runBatches(suite, direction);
      }
    }
  });
}
