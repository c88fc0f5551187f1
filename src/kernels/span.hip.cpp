#include "resources/span.h"

#include <algorithm>
#include <utility>

#include "perf/allocation.h"
#include "perf/units.h"
#include "perf/verify.h"

namespace perf {
namespace {

constexpr unsigned blockThreads = 256;
constexpr size_t maxBlocks = 1 << 20;

// The offset of the first wrong byte, with its bits inverted. Zero then means "none", so a fresh
// device needs no setting up, and atomicMax keeps the first offset.
__device__ unsigned long long invertedFirstMismatch;
__device__ bool compared;

struct Report {
  Mismatch mismatch;
  bool compared;
};

template <typename Visit>
__device__ void forThisThreadsWords(const Span& span, Visit visit) {
  const uint64_t wordsPerRow = span.wordsPerRow();
  const uint64_t stride = uint64_t{gridDim.x} * blockDim.x;
  for (uint64_t index = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
       index < wordsPerRow * span.rows; index += stride) {
    const uint64_t row = span.rows == 1 ? 0 : index / wordsPerRow;
    visit(row, index - row * wordsPerRow);
  }
}

__global__ void writeSpan(Span span) {
  forThisThreadsWords(span, [&](uint64_t row, uint64_t word) { span.writeWord(row, word); });
}

__global__ void compareSpan(Span span) {
  forThisThreadsWords(span, [&](uint64_t row, uint64_t word) {
    const unsigned long long inverted = ~span.compareWord(row, word);
    if (inverted != 0 && inverted > invertedFirstMismatch) {
      atomicMax(&invertedFirstMismatch, inverted);
    }
    if (row == 0 && word == 0) {
      compared = true;
    }
  });
}

// This kernel writes the answer to host memory. A copy call cannot be trusted with that, because it
// may be the very call that is being checked. Without a report, it only forgets the answer.
__global__ void reportComparison(Span span, Report* report) {
  if (report != nullptr) {
    report->mismatch.offset = ~invertedFirstMismatch;
    report->mismatch.found = invertedFirstMismatch == 0 ? 0 : span.data[~invertedFirstMismatch];
    report->compared = compared;
  }
  invertedFirstMismatch = 0;
  compared = false;
}

// The report is kept between calls, because allocating pinned memory costs more than most
// comparisons. It is a raw pointer, because at exit the runtime may be gone before a destructor
// could free it.
Mapped<Report>* keptReport = nullptr;
// A failed launch has left the last answer on the device, where it would fail the next comparison.
bool unreported = false;

unsigned blocksFor(const Span& span) {
  return static_cast<unsigned>(
      std::min(maxBlocks, divideRoundingUp(span.wordsPerRow() * span.rows, blockThreads)));
}

}  // namespace

void writeOnDevice(const Span& span) {
  HIP_LAUNCH(writeSpan, blocksFor(span), blockThreads, nullptr, span);
  HIPCHECK(hipStreamSynchronize(nullptr));
}

Mismatch compareOnDevice(const Span& span, hipStream_t stream) {
  if (keptReport == nullptr) {
    keptReport = new Mapped<Report>;
  }
  const Mapped<Report>& report = *keptReport;
  *report = {};
  if (std::exchange(unreported, true)) {
    HIP_LAUNCH(reportComparison, 1, 1, stream, span, static_cast<Report*>(nullptr));
  }
  HIP_LAUNCH(compareSpan, blocksFor(span), blockThreads, stream, span);
  HIP_LAUNCH(reportComparison, 1, 1, stream, span, report.get());
  unreported = false;
  HIPCHECK(hipStreamSynchronize(stream));
  if (!report->compared) {
    failVerification("the kernel that checks the data did not run");
  }
  return report->mismatch;
}

void releaseComparisonMemory() { delete std::exchange(keptReport, nullptr); }

}  // namespace perf
