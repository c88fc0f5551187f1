// Measures the bandwidth of hipMemcpyAsync between every two kinds of buffer: device, pageable,
// pinned and registered. It ends with copies to a peer, without compute units, and to and from
// uncached memory.
//
// Each pair is timed with 1 copy and with 1000. The cases named `traffic` stay on one side of the
// link, and count each byte twice. The last cases keep their numbers whatever the number of GPUs,
// and skip where the runtime or the machine lacks what they need.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/originals/buffer_copy.h"

using perf::Buffer;

constexpr originals::Program program = {
    "buffer-copy",
    "HIPPerfBufferCopySpeed",
    [](size_t bytes) { return perf::Shape(bytes); },
    [](const Buffer& dst, const Buffer& src) {
      HIPCHECK(hipMemcpy(dst.data(), src.data(), src.bytes(), hipMemcpyDefault));
    },
    [](const Buffer& dst, const Buffer& src) {
      HIPCHECK(hipMemcpyAsync(dst.data(), src.data(), src.bytes(), hipMemcpyDefault, nullptr));
    },
};

static hipMemcpyKind noComputeUnits() {
  static const std::optional<hipMemcpyKind> kind = perf::platform::copyKindWithoutComputeUnits();
  if (!kind) {
    throw perf::Skip("needs hipMemcpyDeviceToDeviceNoCU, from ROCm 6.2");
  }
  return *kind;
}

constexpr originals::Program withoutComputeUnits = {
    program.family,
    program.label,
    program.shapeOf,
    [](const Buffer& dst, const Buffer& src) {
      HIPCHECK(hipMemcpy(dst.data(), src.data(), src.bytes(), noComputeUnits()));
    },
    [](const Buffer& dst, const Buffer& src) {
      HIPCHECK(hipMemcpyAsync(dst.data(), src.data(), src.bytes(), noComputeUnits(), nullptr));
    },
};

static void runFurtherKinds(perf::Suite& suite) {
  using originals::Kind;
  constexpr Kind device = originals::kinds[0];
  constexpr Kind uncached = {"hMUC", perf::Memory::uncached};
  const auto run = [&](const originals::Program& calls, const Kind& source, const Kind& destination,
                       const char* engine = "") {
    for (const size_t bytes : suite.sizes({4_KiB, 64_KiB, 1_MiB, 16_MiB})) {
      originals::runCase(suite, calls,
                         {source, destination, bytes, 1000, engine, /*mayBeQuick=*/false});
    }
  };
  suite.setHeading(
      "Legend: P2P - hipMalloc(peer), NoCU - hipMalloc(no compute units), hMUC - uncached(device). "
      "P2P and NoCU count a byte once.");
  run(program, device, {"P2P", device.memory, /*onPeer=*/true});
  run(withoutComputeUnits, device, {"NoCU", device.memory}, "no-cu");
  for (const Kind& other : originals::kinds) {
    run(program, other, uncached);
    run(program, uncached, other);
  }
  run(program, uncached, uncached);
}

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(perf::setDeviceBanner, [](perf::Suite& suite) {
    originals::runBufferCopies(
        suite, program,
        suite.sizes({4_KiB, 8_KiB, 64_KiB, 256_KiB, 512_KiB, 1_MiB, 4_MiB, 16_MiB, 16_MiB + 10}));
    runFurtherKinds(suite);
  });
}
