// Multiplies large bf16 matrices and checks every result, for hipPerfCompute and the burn-in.
//
// The products alternate between A x B' and B x A', so that a result left from the last one cannot
// pass. The first of each is checked against plain dot products, in every tile of 32 x 64 elements.
// Each later one must equal it bit for bit. The data is random, because zeros draw less power.
#pragma once

#include <hipperf/compute.h>

#include <cstring>
#include <memory>

#include "perf/findings.h"
#include "perf/perf.h"

namespace health {

using Bf16 = uint16_t;  // the upper half of a float
constexpr unsigned tileSide = 8;
constexpr unsigned productThreads = 256;

struct alignas(16) Strip {
  Bf16 values[tileSide];
};

// The factors have `side` rows and `depth` columns, and all matrices lie column by column.
struct ProductShape {
  unsigned side;
  unsigned depth;
};

__device__ inline float widened(Bf16 value) {
  const uint32_t bits = uint32_t{value} << 16;
  float number = 0;
  memcpy(&number, &bits, sizeof number);
  return number;
}

__device__ inline Bf16 narrowed(float number) {
  uint32_t bits = 0;
  memcpy(&bits, &number, sizeof bits);
  return static_cast<Bf16>((bits + 0x8000) >> 16);
}

__device__ inline size_t threadInGrid() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

static __global__ void fillMatrix(Bf16* matrix, perf::Content content) {
  const uint64_t word = content.word(threadInGrid());
  const uint64_t mixed = (word ^ (word >> 32)) * 0xD6E8FEB86659FD93;
  matrix[threadInGrid()] = narrowed(static_cast<float>(mixed >> 40) / (1 << 23) - 1);
}

// Each thread makes one tile of the product.
static __global__ void multiplyMatrices(const Strip* a, const Strip* b, Strip* product,
                                        ProductShape shape) {
  const unsigned strips = shape.side / tileSide;
  const size_t row = threadInGrid() % strips;
  const size_t column = threadInGrid() / strips;
  float sums[tileSide][tileSide] = {};
  for (size_t step = 0; step < shape.depth; ++step) {
    const Strip left = a[step * strips + row];
    const Strip right = b[step * strips + column];
#pragma unroll
    for (unsigned i = 0; i < tileSide * tileSide; ++i) {
      sums[i / tileSide][i % tileSide] +=
          widened(left.values[i % tileSide]) * widened(right.values[i / tileSide]);
    }
  }
#pragma unroll
  for (unsigned j = 0; j < tileSide; ++j) {
    Strip strip{};
#pragma unroll
    for (unsigned i = 0; i < tileSide; ++i) {
      strip.values[i] = narrowed(sums[j][i]);
    }
    product[(column * tileSide + j) * strips + row] = strip;
  }
}

// Each thread checks one of 64 elements. The tolerance allows for bf16 and the order of the sums.
static __global__ void sampleProduct(const Bf16* a, const Bf16* b, const Bf16* product,
                                     ProductShape shape, perf::Findings* findings) {
  const size_t row = threadInGrid() % shape.side;
  const size_t column = threadInGrid() / shape.side * 64 + row / 32 % 64;
  float sum = 0;
  for (size_t step = 0; step < shape.depth; ++step) {
    sum += widened(a[step * shape.side + row]) * widened(b[step * shape.side + column]);
  }
  const size_t place = column * shape.side + row;
  const float tolerance = fabsf(sum) / 100 + static_cast<float>(shape.depth) / 32768;
  if (!(fabsf(widened(product[place]) - sum) <= tolerance)) {
    findings->reportBad(place);
  }
  if (threadInGrid() == 0) {
    findings->countLaunch();
  }
}

static __global__ void compareProducts(const ulonglong2* product, const ulonglong2* first,
                                       perf::Findings* findings) {
  const ulonglong2 found = product[threadInGrid()];
  const ulonglong2 expected = first[threadInGrid()];
  if (found.x != expected.x || found.y != expected.y) {
    findings->reportBad(threadInGrid() * tileSide);
  }
  if (threadInGrid() == 0) {
    findings->countLaunch();
  }
}

class Products {
 public:
  // A null library stands for our own kernel, which does not use the matrix units.
  Products(hipStream_t stream, std::unique_ptr<perf::platform::MatrixLibrary> library)
      : stream_(stream), library_(std::move(library)) {
    findings_.clear();
    HIPCHECK(hipDeviceSynchronize());
    for (const perf::Allocation& factor : factors_) {
      HIP_LAUNCH(fillMatrix, shape_.side / 64 * shape_.depth, 64, stream_, factor.data<Bf16>(),
                 perf::Content::newPattern());
    }
    for (const size_t turn : {0, 1}) {
      multiply(turn, firsts_[turn]);
      HIP_LAUNCH(sampleProduct, elements() / 64 / 64, 64, stream_, factors_[turn].data<Bf16>(),
                 factors_[1 - turn].data<Bf16>(), firsts_[turn].data<Bf16>(), shape_,
                 findings_.get());
      ++checks_;
    }
    HIPCHECK(hipStreamSynchronize(stream_));
    verify();
  }

  const char* method() const { return library_ ? library_->name : "hipperf's own kernel"; }
  double operations() const { return 2.0 * static_cast<double>(elements()) * shape_.depth; }

  void enqueue() { multiply(++products_ % 2, product_); }

  // Checks the product that was enqueued last.
  void enqueueCheck() {
    HIP_LAUNCH(compareProducts, elements() / tileSide / productThreads, productThreads, stream_,
               product_.data<ulonglong2>(), firsts_[products_ % 2].data<ulonglong2>(),
               findings_.get());
    ++checks_;
  }

  void poison() const { HIPCHECK(hipMemset(product_.data(), 0xFF, elements() * sizeof(Bf16))); }

  void verify() const {
    if (const std::optional<size_t> place = findings_.firstBadAfter(checks_)) {
      perf::failVerification("a matrix product of %s is wrong at or after row %zu of column %zu",
                             method(), *place % shape_.side, *place / shape_.side);
    }
  }

 private:
  size_t elements() const { return size_t{shape_.side} * shape_.side; }
  perf::Allocation matrix(size_t columns) const {
    return {perf::Memory::device, shape_.side * columns * sizeof(Bf16)};
  }

  void multiply(size_t turn, const perf::Allocation& product) const {
    const perf::Allocation& a = factors_[turn];
    const perf::Allocation& b = factors_[1 - turn];
    if (!library_) {
      HIP_LAUNCH(multiplyMatrices, elements() / tileSide / tileSide / 64, 64, stream_,
                 a.data<Strip>(), b.data<Strip>(), product.data<Strip>(), shape_);
    } else if (const int status = library_->multiply(a.data(), b.data(), product.data(),
                                                     static_cast<int>(shape_.side),
                                                     static_cast<int>(shape_.depth))) {
      perf::fail(perf::format("%s refused a matrix product, with status %d", method(), status));
    }
  }

  hipStream_t stream_;
  std::unique_ptr<perf::platform::MatrixLibrary> library_;
  // The depth makes a product take some thirty times as long as its check.
  const ProductShape shape_ = perf::options().smoke || !perf::platform::isGpu
                                  ? ProductShape{64, 16}
                                  : ProductShape{8192, library_ ? 16384U : 1024U};
  const perf::Allocation factors_[2] = {matrix(shape_.depth), matrix(shape_.depth)};
  const perf::Allocation firsts_[2] = {matrix(shape_.side), matrix(shape_.side)};
  const perf::Allocation product_ = matrix(shape_.side);
  const perf::DeviceFindings findings_{};
  size_t products_ = 0;
  size_t checks_ = 0;
};

}  // namespace health
