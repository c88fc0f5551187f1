// What hipPerfBufferCopySpeed and hipPerfBufferCopyRectSpeed share: copies between every two kinds
// of buffer, singly and a thousand at a time.
#pragma once

#include "passes.h"
#include "perf/perf.h"
#include "wording.h"

namespace originals {

using Copy = void (*)(const perf::Buffer& dst, const perf::Buffer& src);

struct Program {
  const char* family;  // the first part of a case's name
  const char* label;   // the first word of a line
  perf::Shape (*shapeOf)(size_t nominalBytes);
  Copy blockingCopy;
  Copy queuedCopy;
};

struct Kind {
  const char* label;
  perf::Memory memory;
  bool onPeer = false;

  const char* name() const { return onPeer ? "peer" : perf::nameOf(memory); }
};

constexpr Kind kinds[] = {
    {"hM", perf::Memory::device},
    {"unp", perf::Memory::pageable},
    {"hHM", perf::Memory::pinned},
    {"hHR", perf::Memory::registered},
};

struct Variant {
  Kind source;
  Kind destination;
  size_t nominalBytes;
  size_t copies;
  const char* engine = "";  // names the engine, if the copy does not leave it to the runtime
  bool mayBeQuick = true;

  // Within the host or within the device, one memory serves both the reads and the writes. So such
  // a copy counts its bytes twice. A copy with a chosen engine counts them once, as AMD's does.
  bool countsTraffic() const {
    return !destination.onPeer && *engine == '\0' &&
           perf::isHostMemory(source.memory) == perf::isHostMemory(destination.memory);
  }
};

inline void measure(perf::Case& c, const Program& program, const Variant& variant) {
  const perf::Shape shape = program.shapeOf(variant.nominalBytes);
  const perf::Ends ends(
      {"", hipMemcpyDefault, variant.source.memory, variant.destination.memory,
       variant.destination.onPeer ? perf::Peer::accessEnabled : perf::Peer::none});
  const perf::Buffer src(ends.source, shape);
  const perf::Buffer dst(ends.destination, shape);
  c.expectCopy(dst, src);
  if (variant.countsTraffic()) {
    const perf::Traffic once = c.result().traffic;
    c.setTraffic({2 * once.bytes, once.path, once.workingSetBytes, /*readPlusWritten=*/true});
  }
  c.setCounts({1, variant.copies == 1 ? mostPasses : 1});
  c.setWarmUp([&] { program.blockingCopy(dst, src); });
  const size_t copies = perf::repeats(variant.copies);
  c.setOperationsPerCall(copies);
  const auto pass = [&] {
    for (size_t made = 0; made < copies; ++made) {
      program.queuedCopy(dst, src);
    }
    HIPCHECK(hipDeviceSynchronize());
  };
  rewordMismatch(
      "Data validation failed at %zu!  Got 0x%08x\nExpected 0x%08x\n\nData validation failed!",
      [&] { c.timeOnHost(pass); });
}

inline void runCase(perf::Suite& suite, const Program& program, const Variant& variant) {
  const perf::Name name =
      perf::Name{program.family,
                 perf::axis("source", variant.source.name()).hidden(),
                 perf::axis("destination", variant.destination.name())
                     .as(perf::format("%s-to-{}", variant.source.name())),
                 variant.nominalBytes,
                 perf::axis("copies", variant.copies).as("x{}"),
                 perf::axis("counting", variant.countsTraffic() ? "traffic" : ""),
                 perf::axis("engine", variant.engine)}
          .smokeIf(variant.copies > 1)
          .quickIf(variant.mayBeQuick &&
                   variant.nominalBytes == (variant.copies == 1 ? 1_MiB : 8_KiB));
  if (const auto result = suite.run(name, [&](perf::Case& c) { measure(c, program, variant); })) {
    suite.print(perf::format("%s[%d]\t(%8zu bytes)\ts:%s d:%s\ti:%4zu\t(GB/s) perf\t%f",
                             program.label, result->index, variant.nominalBytes,
                             variant.source.label, variant.destination.label, variant.copies,
                             result->bytesPerSecond() / 1e9));
  }
}

inline void runBufferCopies(perf::Suite& suite, const Program& program,
                            const std::vector<size_t>& sizes) {
  suite.print("Legend: unp - unpinned(malloc), hM - hipMalloc(device)");
  suite.print("        hHR - hipHostRegister(pinned), hHM - hipHostMalloc(prePinned)");
  for (const size_t copies : {1, 1000}) {
    for (const Kind& destination : kinds) {
      for (const Kind& source : kinds) {
        for (const size_t bytes : sizes) {
          runCase(suite, program, {source, destination, bytes, copies});
        }
      }
    }
  }
}

}  // namespace originals
