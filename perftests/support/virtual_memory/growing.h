// Three kinds of device buffer that can grow and keep what they hold.
#pragma once

#include <deque>

#include "pieces.h"

namespace virtual_memory {

class GrowingBuffer : perf::NotCopied {
 public:
  virtual ~GrowingBuffer() = default;

  // Returns the buffer's address, which may have changed. Work on stream() may use it at once.
  virtual char* grow(size_t oldBytes, size_t newBytes) = 0;
  // Makes the buffer empty. The stream must be idle.
  virtual void clear() = 0;
  virtual hipStream_t stream() const = 0;
};

// Reserves all its addresses in advance, and maps one more piece when it needs to. Nothing moves.
class MappedBuffer : public GrowingBuffer {
 public:
  MappedBuffer(size_t stepBytes, size_t steps)
      : pieceBytes_(roundToGranules(stepBytes)), addresses_(steps * pieceBytes_) {}
  // Unmapping does not wait for the work that a failed case may have left.
  ~MappedBuffer() override { HIPCHECK_LATER(hipStreamSynchronize(stream_)); }

  char* grow(size_t /*oldBytes*/, size_t newBytes) override {
    if (const size_t mappedBytes = pieces_.size() * pieceBytes_; mappedBytes < newBytes) {
      pieces_.emplace_back(addresses_.data() + mappedBytes, pieceBytes_).mapping.allowAccess();
    }
    return addresses_.data();
  }
  void clear() override { pieces_.clear(); }
  hipStream_t stream() const override { return stream_; }

 private:
  struct Piece {
    Piece(char* data, size_t bytes) : memory(bytes), mapping(data, bytes, memory) {}
    PhysicalMemory memory;
    Mapping mapping;
  };

  const size_t pieceBytes_;
  const Addresses addresses_;
  const perf::Stream stream_{hipStreamNonBlocking};
  std::deque<Piece> pieces_;
};

// Allocates a larger block, copies the old one into it, and frees the old one.
class MovingBuffer : public GrowingBuffer {
 public:
  // The blocks come from a pool that keeps its freed memory, or else from hipMalloc.
  explicit MovingBuffer(bool pooled) {
    if (pooled) {
      pool_.emplace();
    }
  }

  char* grow(size_t oldBytes, size_t newBytes) override {
    void* data = nullptr;
    if (pool_) {
      perf::checkAllocation(hipMallocFromPoolAsync(&data, newBytes, *pool_, stream()),
                            "hipMallocFromPoolAsync", perf::Memory::device);
    } else {
      perf::checkAllocation(hipMalloc(&data, newBytes), "hipMalloc", perf::Memory::device);
    }
    const Block old = std::exchange(block_, Block(data, Free{this}));
    if (old) {
      HIPCHECK(hipMemcpyAsync(data, old.get(), oldBytes, hipMemcpyDeviceToDevice, stream()));
    }
    return static_cast<char*>(data);
  }
  void clear() override {
    block_.reset();
    if (pool_) {
      pool_->wait();
      perf::verifyThat(pool_->usedBytes() == 0, "a block was not freed");
    }
  }
  hipStream_t stream() const override { return pool_ ? pool_->stream() : stream_; }

 private:
  struct Free {
    void operator()(void* data) const {
      if (owner->pool_) {
        HIPCHECK_LATER(hipFreeAsync(data, owner->pool_->stream()));
      } else {
        HIPCHECK_LATER(hipStreamSynchronize(owner->stream_));
        HIPCHECK_LATER(hipFree(data));
      }
    }
    const MovingBuffer* owner;
  };
  using Block = std::unique_ptr<void, Free>;

  const perf::Stream stream_{hipStreamNonBlocking};
  std::optional<pools::Pool> pool_;
  Block block_{nullptr, Free{this}};
};

}  // namespace virtual_memory
