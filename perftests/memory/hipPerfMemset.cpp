// Measures the bandwidth of the memset calls on device memory, in one, two and three dimensions.
//
// A sample is 1000 calls. For 2D and 3D the size is that of one square, and 3D fills ten squares.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include <utility>

#include "../support/originals/passes.h"
#include "../support/originals/wording.h"
#include "perf/perf.h"

namespace {

using perf::Buffer;

constexpr uint8_t value8 = 0x42;
constexpr uint16_t value16 = 0xDEAD;
constexpr uint32_t value32 = 0xDEADBEEF;
constexpr size_t depth = 10;

struct Api {
  const char* name;
  size_t elementBytes;
  perf::Content content;
  void (*blocking)(const Buffer&);
  void (*async)(const Buffer&, hipStream_t);
};

constexpr Api linearApis[] = {
    {"hipMemsetD8", 1, perf::Content::repeating(value8),
     [](const Buffer& b) { HIPCHECK(hipMemsetD8(b.data(), value8, b.bytes())); },
     [](const Buffer& b, hipStream_t stream) {
       HIPCHECK(hipMemsetD8Async(b.data(), value8, b.bytes(), stream));
     }},
    {"hipMemsetD16", 2, perf::Content::repeating(value16),
     [](const Buffer& b) { HIPCHECK(hipMemsetD16(b.data(), value16, b.bytes() / 2)); },
     [](const Buffer& b, hipStream_t stream) {
       HIPCHECK(hipMemsetD16Async(b.data(), value16, b.bytes() / 2, stream));
     }},
    {"hipMemsetD32", 4, perf::Content::repeating(value32),
     [](const Buffer& b) {
       HIPCHECK(hipMemsetD32(b.data(), static_cast<int>(value32), b.bytes() / 4));
     },
     [](const Buffer& b, hipStream_t stream) {
       HIPCHECK(hipMemsetD32Async(b.data(), static_cast<int>(value32), b.bytes() / 4, stream));
     }},
    {"hipMemset", 1, perf::Content::repeating(value8),
     [](const Buffer& b) { HIPCHECK(hipMemset(b.data(), value8, b.bytes())); },
     [](const Buffer& b, hipStream_t stream) {
       HIPCHECK(hipMemsetAsync(b.data(), value8, b.bytes(), stream));
     }},
};

constexpr Api squareApi = {
    "hipMemset2D", 1, perf::Content::repeating(value8),
    [](const Buffer& b) {
      HIPCHECK(hipMemset2D(b.data(), b.pitch(), value8, b.shape().width, b.shape().rows));
    },
    [](const Buffer& b, hipStream_t stream) {
      HIPCHECK(
          hipMemset2DAsync(b.data(), b.pitch(), value8, b.shape().width, b.shape().rows, stream));
    }};

hipPitchedPtr slicesOf(const Buffer& b) {
  return make_hipPitchedPtr(b.data(), b.pitch(), b.shape().width, b.shape().rows / depth);
}

hipExtent extentOf(const Buffer& b) {
  return make_hipExtent(b.shape().width, b.shape().rows / depth, depth);
}

constexpr Api slicesApi = {
    "hipMemset3D", 1, perf::Content::repeating(value8),
    [](const Buffer& b) { HIPCHECK(hipMemset3D(slicesOf(b), value8, extentOf(b))); },
    [](const Buffer& b, hipStream_t stream) {
      HIPCHECK(hipMemset3DAsync(slicesOf(b), value8, extentOf(b), stream));
    }};

struct Pass {
  const char* suffix;
  bool async;
};

constexpr Pass passes[] = {{"", false}, {"Async", true}};

void measure(perf::Case& c, const Api& api, const Pass& pass, const perf::Shape& shape) {
  perf::skipUnless(shape.width % api.elementBytes == 0, "the size is no whole number of elements");
  const Buffer dst(perf::Memory::device, shape);
  std::optional<perf::Stream> created;
  hipStream_t stream = pass.async ? created.emplace(hipStreamNonBlocking) : hipStream_t{};
  const auto fill = [&](size_t calls) {
    for (size_t made = 0; made < calls; ++made) {
      pass.async ? api.async(dst, stream) : api.blocking(dst);
    }
    HIPCHECK(hipStreamSynchronize(stream));
  };
  const size_t calls = originals::callsInPass(1000, shape.bytes());
  c.expectFill(dst, api.content);
  c.setCounts(originals::passesWithin(32_GiB, calls * shape.bytes()));
  c.setWarmUp([&] { fill(1); });
  c.setOperationsPerCall(calls);
  originals::rewordMismatch("mismatch at index %zu computed: %u, memsetval: %u",
                            [&] { c.timeOnHost([&] { fill(calls); }); });
}

// Runs one case and returns its GB/s, or nothing if it gave no figure. `nominalBytes` is the size
// of the buffer, or of one of its slices.
std::optional<double> runCase(perf::Suite& suite, const Api& api, const Pass& pass,
                              size_t nominalBytes, const perf::Shape& shape) {
  const perf::Name name =
      perf::Name{"buffer-set", perf::axis("api", std::string(api.name) + pass.suffix), nominalBytes}
          .quickIf(nominalBytes == 64_KiB);
  const auto result = suite.run(name, [&](perf::Case& c) { measure(c, api, pass, shape); });
  return result ? std::optional(result->bytesPerSecond() / 1e9) : std::nullopt;
}

// Prints the lines of the 1D, 2D or 3D cases, with a ruler before the first line and a blank line
// before each pass (blocking, then Async).
class Section {
 public:
  Section(perf::Suite& suite, std::string ruler) : suite_(suite), ruler_(std::move(ruler)) {}

  void print(const Pass& pass, const std::string& line) {
    const Pass* previous = std::exchange(pass_, &pass);
    if (previous == nullptr) {
      suite_.print(ruler_);
    }
    if (previous != &pass) {
      suite_.print("");
    }
    suite_.print(line);
  }

 private:
  perf::Suite& suite_;
  std::string ruler_;
  const Pass* pass_ = nullptr;
};

void runLinear(perf::Suite& suite) {
  const std::vector<size_t> sizes =
      suite.sizes({1_KiB, 4_KiB, 16_KiB, 64_KiB, 256_KiB, 512_KiB, 1_MiB, 2_MiB, 4_MiB, 8_MiB,
                   16_MiB, 32_MiB, 64_MiB});
  Section section(suite, "--------------------- 1D buffer -------------------");
  for (const Pass& pass : passes) {
    int index = 0;
    for (const Api& api : linearApis) {
      for (const size_t bytes : sizes) {
        if (const auto rate = runCase(suite, api, pass, bytes, bytes)) {
          section.print(pass,
                        perf::format("API: %-17s[%2d] %5.10g Kb  typeSize %zu : %7g GB/s ",
                                     (std::string(api.name) + pass.suffix).c_str(), index,
                                     static_cast<double>(bytes) / 1_KiB, api.elementBytes, *rate));
        }
        ++index;
      }
    }
  }
}

void runSquares(perf::Suite& suite, const Api& api, int dimensions) {
  const std::vector<size_t> sizes = suite.sizes({64_KiB, 256_KiB, 1_MiB, 4_MiB, 16_MiB, 64_MiB});
  const size_t slices = dimensions == 3 ? depth : 1;
  const std::string depthText = dimensions == 3 ? perf::format(" x %zu", depth) : "";
  Section section(
      suite, perf::format("\n------------------ %dD buffer arrays ---------------", dimensions));
  for (const Pass& pass : passes) {
    for (size_t index = 0; index < sizes.size(); ++index) {
      const size_t side = originals::sideOfSquare(sizes[index]);
      if (const auto rate =
              runCase(suite, api, pass, sizes[index], perf::Shape::aligned(side, side * slices))) {
        section.print(
            pass,
            perf::format(" hipPerf%dDMemset%5s[%zu]   (GB/s) for %5zu x %5zu%s bytes : %7g",
                         dimensions, pass.suffix, index, side, side, depthText.c_str(), *rate));
      }
    }
  }
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(perf::busAndIdBanner, [](perf::Suite& suite) {
    runLinear(suite);
    runSquares(suite, squareApi, 2);
    runSquares(suite, slicesApi, 3);
  });
}
