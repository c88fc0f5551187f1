// Memory that a case can fill, poison and check.
#pragma once

#include "perf/allocation.h"
#include "perf/content.h"
#include "perf/units.h"

namespace perf {

// The layout of a buffer: `rows` rows of `width` bytes, which start `pitch` bytes apart. The slices
// of a 3D copy are simply more rows.
struct Shape {
  Shape(size_t bytes) : Shape(bytes, 1, bytes) {}
  Shape(size_t width, size_t rows, size_t pitch) : width(width), rows(rows), pitch(pitch) {}
  // Returns a shape with the pitch that hipMallocPitch would choose, or a multiple of it.
  static Shape aligned(size_t width, size_t rows) { return {width, rows, roundUp(width, 512)}; }

  size_t bytes() const { return width * rows; }
  size_t bytesWithPadding() const { return pitch * rows; }

  size_t width;
  size_t rows;
  size_t pitch;
};

// The source or destination of a copy, or the target of a fill. fill, poison and check each return
// only when their work is complete.
class Data {
 public:
  Data(Place place, Shape shape) : place_(place), shape_(shape) {}
  virtual ~Data() = default;

  // Writes `content`, so that this can be the source of a copy.
  virtual void fill(const Content& content) const = 0;
  // Prepares this as a destination, by making every byte differ from `expected`.
  virtual void poison(const Content& expected) const = 0;
  // Checks that a destination holds `expected`. Throws WrongByte if it does not, or Failure if a
  // guard byte has changed.
  virtual void check(const Content& expected) const = 0;

  const Place& place() const { return place_; }
  const Shape& shape() const { return shape_; }
  size_t bytes() const { return shape_.bytes(); }
  size_t pitch() const { return shape_.pitch; }

 private:
  Place place_;
  Shape shape_;
};

// Linear memory that something else owns. The measured work must not change the padding between its
// rows, or the guard bytes before and after it.
class Region : public Data {
 public:
  Region(Place place, void* data, Shape shape, size_t guardBytesBefore, size_t guardBytesAfter);

  void fill(const Content& content) const override;
  void poison(const Content& expected) const override;
  void check(const Content& expected) const override;

  // These write and check only the padding and the guard bytes. They are for a case that poisons
  // and checks the rows in its own way.
  void setGuards() const;
  void checkGuards() const;

  template <typename T = void>
  T* data() const {
    return static_cast<T*>(data_);
  }

 private:
  void* data_;
  size_t guardBytesBefore_;
  size_t guardBytesAfter_;
};

// A region with its own memory, which starts `misalignment` bytes past an aligned address.
class Buffer : private Allocation, public Region {
 public:
  Buffer(Place place, Shape shape, size_t misalignment = 0);
  using Region::data;
};

}  // namespace perf
