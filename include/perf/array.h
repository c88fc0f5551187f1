// Array owns a HIP array (hipArray_t), whose data only copy calls can reach.
#pragma once

#include "perf/buffer.h"

namespace perf {

// The elements are 32-bit integers, or bytes if the width is not a multiple of four. The
// constructor skips the case if the device has no arrays, or none so large.
class Array : NotCopied, public Data {
 public:
  Array(int device, size_t widthBytes, size_t rows = 1);
  ~Array() override;
  operator hipArray_t() const { return array_; }

  // Skips the case where the runtime is known to copy the wrong bytes to or from this buffer.
  void skipUnlessCopiesWorkWith(const Buffer& linear) const;

  void fill(const Content& content) const override;
  void poison(const Content& expected) const override;
  void check(const Content& expected) const override;

 private:
  hipArray_t array_ = nullptr;
};

}  // namespace perf
