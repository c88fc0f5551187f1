// The elements that hipPerfMemFill writes, and their check by the host or by a kernel.
#pragma once

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "perf/findings.h"
#include "perf/perf.h"

namespace bandwidth {

// No right element consists of this byte. As an int it is -1, and no int of a buffer up to 2 GiB is
// negative. As a double it is NaN.
constexpr int poisonByte = 0xFF;

template <typename T>
__host__ __device__ T elementAt(size_t index) {
  if constexpr (std::is_same_v<T, int>) {
    return static_cast<int>(3 * index);
  } else {
    return 3.14159 * static_cast<double>(index);
  }
}

template <typename T>
struct Elements {
  T* data;
  size_t count;
};

template <typename T>
__global__ void verifyKernel(Elements<T> elements, perf::Findings* findings) {
  const size_t stride = size_t{gridDim.x} * blockDim.x;
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < elements.count; i += stride) {
    if (elements.data[i] != elementAt<T>(i)) {
      findings->reportBad(i);
    }
    if (i == 0) {
      findings->countLaunch();
    }
  }
}

// Returns enough blocks to give each element its own thread, as far as a grid allows.
inline unsigned blocksFor(size_t count) {
  const size_t threads = std::min<size_t>(count, 1_GiB);
  return static_cast<unsigned>(perf::divideRoundingUp(threads, perf::options().threadsPerBlock));
}

template <typename T>
std::string valueText(T value) {
  return std::is_same_v<T, int> ? std::to_string(value)
                                : perf::format("%g", static_cast<double>(value));
}

template <typename T>
void compareOnHost(const T* values, size_t firstIndex, size_t count) {
  for (size_t i = firstIndex; i < firstIndex + count; ++i) {
    if (const T value = values[i - firstIndex]; value != elementAt<T>(i)) {
      perf::fail(perf::format("hostVerify failed: i=%zu, data[i]=%s, expected=%s (offset %zu)", i,
                              valueText(value).c_str(), valueText(elementAt<T>(i)).c_str(),
                              i * sizeof(T)));
    }
  }
}

inline bool isDeviceMemory(perf::Memory memory) {
  return memory == perf::Memory::device || memory == perf::Memory::fineGrained;
}

// Checks the elements with the CPU. Each read of device memory through the BAR is a round trip
// across the link, so such memory is first copied with memcpy, which makes the widest reads.
template <typename T>
void hostVerify(Elements<T> elements, perf::Memory memory) {
  if (!isDeviceMemory(memory)) {
    compareOnHost(elements.data, 0, elements.count);
    return;
  }
  T chunk[4096];
  for (size_t first = 0; first < elements.count; first += std::size(chunk)) {
    const size_t count = std::min(std::size(chunk), elements.count - first);
    std::memcpy(chunk, elements.data + first, count * sizeof(T));
    compareOnHost(chunk, first, count);
    perf::reportProgress();
  }
}

// Checks the elements with a kernel. run() can be timed, and conclude() then judges all its runs.
template <typename T>
class KernelCheck {
 public:
  explicit KernelCheck(Elements<T> elements) : elements_(elements) {
    findings_.clear();
    HIPCHECK(hipDeviceSynchronize());
  }

  void run() {
    HIP_LAUNCH(verifyKernel<T>, blocksFor(elements_.count), perf::options().threadsPerBlock,
               nullptr, elements_, findings_.get());
    HIPCHECK(hipDeviceSynchronize());
    ++launches_;
  }

  void conclude() const {
    if (findings_.read().launches < launches_) {
      perf::fail("kernelVerify failed: the kernel did not run");
    }
    if (const std::optional<size_t> i = findings_.firstBadAfter(launches_)) {
      perf::fail(perf::format("kernelVerify failed:\nfailed at %zu: val=%s, expected=%s", *i,
                              valueText(elements_.data[*i]).c_str(),
                              valueText(elementAt<T>(*i)).c_str()));
    }
  }

 private:
  Elements<T> elements_;
  perf::DeviceFindings findings_;
  size_t launches_ = 0;
};

}  // namespace bandwidth
