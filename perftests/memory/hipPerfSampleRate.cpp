// Measures the read bandwidth when each thread of a 2048 x 2048 domain reads one element from each
// of several square buffers. A buffer that is smaller than the domain is repeated to tile it.
//
// Small squares stay in the cache, so their figures are not those of the memory.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include "perf/perf.h"

namespace {

constexpr unsigned domainSide = 2048;
constexpr unsigned threadsPerBlock = 64;
constexpr unsigned gridSide = 64;
constexpr uint8_t rightSum = 0x3C;

template <unsigned width>
struct alignas(width * sizeof(float)) Element {
  float parts[width];
};

struct Buffers {
  char* first;
  size_t pitch;
  unsigned count;
  unsigned side;  // a power of two

  template <typename T>
  __device__ T* at(unsigned buffer) const {
    return reinterpret_cast<T*>(first + buffer * pitch);
  }
};

// Returns the first float at a position. The others at that position count up from it, through all
// the buffers. Their sum is below 2^24, and so is exact.
__device__ unsigned firstValueAt(unsigned position) { return (position * 2654435761U >> 16) + 1; }

__global__ void fillSamplesKernel(Buffers buffers, unsigned width) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned position = index / width;
  if (position < buffers.side * buffers.side) {
    buffers.at<float>(blockIdx.y)[index] =
        static_cast<float>(firstValueAt(position) + blockIdx.y * width + index % width);
  }
}

// Each thread checks its own sum and writes one byte, so that the writes cost little beside the
// reads.
template <unsigned width>
__global__ void sampleKernel(Buffers buffers, uint8_t* verdicts) {
  const unsigned block = (blockIdx.z * gridSide + blockIdx.y) * gridSide + blockIdx.x;
  const unsigned thread = block * threadsPerBlock + threadIdx.x;
  const unsigned mask = buffers.side - 1;
  const unsigned position = (thread / domainSide & mask) * buffers.side + (thread & mask);
  float sum = 0;
  for (unsigned buffer = 0; buffer < buffers.count; ++buffer) {
    const Element<width> element = buffers.at<Element<width>>(buffer)[position];
    for (const float part : element.parts) {
      sum += part;
    }
  }
  const unsigned terms = buffers.count * width;
  const unsigned expected = terms * firstValueAt(position) + terms * (terms - 1) / 2;
  verdicts[thread] = sum == static_cast<float>(expected) ? rightSum : 0;
}

template <unsigned width>
void measure(perf::Case& c, unsigned count, unsigned side) {
  // A launch covers the domain four times on a GPU, and once on the host platform. Under --smoke it
  // covers only four rows.
  const dim3 grid(gridSide, perf::repeats(gridSide), perf::smokeOr(1, perf::gpuOrCpu(64, 16)));
  const size_t threadCount = size_t{grid.x} * grid.y * grid.z * threadsPerBlock;
  const size_t floats = size_t{side} * side * width;
  const perf::Buffer memory(perf::Memory::device,
                            perf::Shape::aligned(floats * sizeof(float), count));
  const perf::Buffer verdicts(perf::Memory::device, threadCount);
  const perf::Stream stream;
  const Buffers buffers{memory.data<char>(), memory.pitch(), count, side};
  const dim3 fillGrid(static_cast<unsigned>(perf::divideRoundingUp(floats, 256)), count);
  HIP_LAUNCH(fillSamplesKernel, fillGrid, 256, stream, buffers, width);
  HIPCHECK(hipStreamSynchronize(stream));

  c.expectFill(verdicts, perf::Content::repeating(rightSum));
  c.setTraffic(
      {threadCount * sizeof(Element<width>) * count, perf::Path::deviceMemory, memory.bytes()});
  // The counts are fixed, because the stopping rule would take several times as long over so many
  // cases.
  c.setCounts({1, perf::gpuOrCpu(10, 1)});
  c.setBatch(perf::gpuOrCpu(4, 1));
  c.timeOn(stream, [&] {
    HIP_LAUNCH(sampleKernel<width>, grid, threadsPerBlock, stream, buffers,
               verdicts.data<uint8_t>());
  });
}

struct Type {
  const char* name;
  void (*measure)(perf::Case& c, unsigned count, unsigned side);
};

constexpr Type types[] = {{"float", measure<1>}, {"float2", measure<2>}, {"float4", measure<4>}};

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(perf::busAndIdBanner, [](perf::Suite& suite) {
    for (unsigned count = 1; count <= 32; count *= 2) {
      for (const Type& type : types) {
        for (unsigned side = 1; side <= domainSide; side *= 2) {
          const std::string square = perf::format("%ux%u", side, side);
          const bool quick = &type == types ? side == 1 : side == 64 && count == 2;
          const perf::Name name = perf::Name{"sample", perf::axis("type", type.name),
                                             perf::axis("side", side).as(square),
                                             perf::axis("buffers", count).as("{}-buffers")}
                                      .quickIf(quick)
                                      .smokeIf(side > 1 && count > 1);
          if (const auto result =
                  suite.run(name, [&](perf::Case& c) { type.measure(c, count, side); })) {
            suite.print(perf::format("Domain %ux%u bufs %u %s %s (GB/s) %g", domainSide, domainSide,
                                     count, type.name, square.c_str(),
                                     result->bytesPerSecond() / 1e9));
          }
        }
      }
    }
  });
}
