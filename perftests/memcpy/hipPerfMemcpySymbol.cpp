// Measures copies between host memory and a global device array (a symbol). Each size is copied
// whole, and then only its second half, at an offset; the smallest size, one int, is not halved.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include "../support/copies/copy_case.h"

using copies::Completion;
using copies::Copy;

constexpr size_t symbolBytes = 4_MiB;
__device__ int deviceSymbol[symbolBytes / sizeof(int)];

namespace {

constexpr copies::OneWayApi apis[] = {
    {hipMemcpyHostToDevice,
     {"hipMemcpyToSymbol", Completion::nullStream,
      [](const Copy& c) {
        HIPCHECK(
            hipMemcpyToSymbol(HIP_SYMBOL(deviceSymbol), c.src, c.shape.width, c.offset, c.kind));
      }}},
    {hipMemcpyHostToDevice,
     {"hipMemcpyToSymbolAsync", Completion::queued,
      [](const Copy& c) {
        HIPCHECK(hipMemcpyToSymbolAsync(HIP_SYMBOL(deviceSymbol), c.src, c.shape.width, c.offset,
                                        c.kind, c.stream));
      }}},
    {hipMemcpyDeviceToHost,
     {"hipMemcpyFromSymbol", Completion::nullStream,
      [](const Copy& c) {
        HIPCHECK(
            hipMemcpyFromSymbol(c.dst, HIP_SYMBOL(deviceSymbol), c.shape.width, c.offset, c.kind));
      }}},
    {hipMemcpyDeviceToHost,
     {"hipMemcpyFromSymbolAsync", Completion::queued,
      [](const Copy& c) {
        HIPCHECK(hipMemcpyFromSymbolAsync(c.dst, HIP_SYMBOL(deviceSymbol), c.shape.width, c.offset,
                                          c.kind, c.stream));
      }}},
};

void measure(perf::Case& c, const copies::Api& api, const perf::Direction& direction, size_t offset,
             size_t end) {
  perf::skipUnless(end <= symbolBytes, "the symbol holds " + perf::formatBytes(symbolBytes));
  void* symbol = nullptr;
  HIPCHECK(hipGetSymbolAddress(&symbol, HIP_SYMBOL(deviceSymbol)));
  const size_t bytes = end - offset;
  // The rest of the symbol serves as guard bytes. --smoke uses only the next 4 KiB of it.
  const size_t guardBytesAfter = std::min(symbolBytes - end, perf::smokeOr(4_KiB, symbolBytes));
  const perf::Region part(perf::Memory::device, static_cast<char*>(symbol) + offset, bytes, offset,
                          guardBytesAfter);
  const bool toSymbol = direction.kind == hipMemcpyHostToDevice;
  const perf::Buffer host(toSymbol ? direction.source : direction.destination, bytes);
  if (toSymbol) {
    c.expectCopy(part, host);
  } else {
    c.expectCopy(host, part);
  }
  copies::time(c, api, {host.data(), host.data(), bytes, direction.kind, nullptr, nullptr, offset});
}

void runPart(perf::Suite& suite, const copies::Api& api, const perf::Direction& direction,
             size_t offset, size_t end) {
  const perf::Name name =
      perf::copyName(api.name, direction)
          .then({end - offset, perf::axis("part", offset == 0 ? "whole" : "second-half")
                                   .as(offset == 0 ? "" : "offset-" + perf::formatBytes(offset))});
  suite.run(name.quickIf(end <= 4_KiB),
            [&](perf::Case& c) { measure(c, api, direction, offset, end); });
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    for (const copies::OneWayApi& symbolApi : apis) {
      for (const perf::Direction& direction : perf::directions({symbolApi.kind})) {
        for (const size_t bytes : suite.sizes({sizeof(int), 4_KiB, 16_KiB, 2_MiB, symbolBytes})) {
          runPart(suite, symbolApi.api, direction, 0, bytes);
          if (bytes > sizeof(int)) {
            runPart(suite, symbolApi.api, direction, bytes / 2, bytes);
          }
        }
      }
    }
  });
}
