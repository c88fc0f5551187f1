// A Span is rows of bytes together with the content that they should have. The host or a kernel
// writes and compares it one word at a time.
#pragma once

#include <cstdint>

#include "perf/content.h"

namespace perf {

constexpr uint64_t noMismatch = UINT64_MAX;

struct Span {
  static constexpr uint64_t wordBytes = sizeof(uint64_t);

  unsigned char* data;
  uint64_t width;
  uint64_t rows;
  uint64_t pitch;
  Content content;

  __host__ __device__ uint64_t wordsPerRow() const { return (width + wordBytes - 1) / wordBytes; }

  __host__ __device__ void writeWord(uint64_t row, uint64_t word) const {
    const uint64_t value = expectedWord(row, word);
    unsigned char* bytes = address(row, word);
    if (isWhole(row, word)) {
      *reinterpret_cast<uint64_t*>(bytes) = value;
      return;
    }
    for (uint64_t byte = 0; byte < byteCount(word); ++byte) {
      bytes[byte] = byteOf(value, byte);
    }
  }

  // Returns the offset from `data` of the word's first wrong byte, or noMismatch.
  __host__ __device__ uint64_t compareWord(uint64_t row, uint64_t word) const {
    const uint64_t value = expectedWord(row, word);
    const unsigned char* bytes = address(row, word);
    if (isWhole(row, word) && *reinterpret_cast<const uint64_t*>(bytes) == value) {
      return noMismatch;
    }
    for (uint64_t byte = 0; byte < byteCount(word); ++byte) {
      if (bytes[byte] != byteOf(value, byte)) {
        return bytes + byte - data;
      }
    }
    return noMismatch;
  }

  unsigned char expectedByte(uint64_t offset) const {
    const uint64_t column = offset % pitch;
    return byteOf(expectedWord(offset / pitch, column / wordBytes), column % wordBytes);
  }

 private:
  __host__ __device__ static unsigned char byteOf(uint64_t value, uint64_t byte) {
    return static_cast<unsigned char>(value >> (8 * byte));
  }
  __host__ __device__ uint64_t expectedWord(uint64_t row, uint64_t word) const {
    return content.word(row * wordsPerRow() + word);
  }
  __host__ __device__ unsigned char* address(uint64_t row, uint64_t word) const {
    return data + row * pitch + word * wordBytes;
  }
  __host__ __device__ uint64_t byteCount(uint64_t word) const {
    const uint64_t left = width - word * wordBytes;
    return left < wordBytes ? left : wordBytes;
  }
  __host__ __device__ bool isWhole(uint64_t row, uint64_t word) const {
    return byteCount(word) == wordBytes &&
           reinterpret_cast<uintptr_t>(address(row, word)) % wordBytes == 0;
  }
};

struct Mismatch {
  uint64_t offset = noMismatch;
  unsigned char found = 0;
};

class Region;

// Returns the rows of a region, without their padding.
Span rowsOf(const Region& region, const Content& content);

// Fails the case. `what` is the kind of byte, and `offset` its place as the user counts it.
[[noreturn]] void failAtMismatch(const Span& span, const Mismatch& mismatch, const char* what,
                                 ptrdiff_t offset);

void writeOnHost(const Span& span);
Mismatch compareOnHost(const Span& span);

// These two run kernels on the current device, and wait for them.
void writeOnDevice(const Span& span);
Mismatch compareOnDevice(const Span& span, hipStream_t stream = nullptr);
// Frees the pinned memory that compareOnDevice keeps from call to call.
void releaseComparisonMemory();

}  // namespace perf
