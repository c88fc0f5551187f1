// Copies between pageable memory and the device at close to the pinned rate.
//
// A runtime stages pageable memory through a pinned buffer on one thread, whose memcpy is several
// times slower than the link. Here several threads each stage through two pinned chunks of their
// own, filling one while the link carries the other.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>

#include "perf/perf.h"
#include "perf/team.h"

namespace transfers {

class StagedCopier {
 public:
  // A chunk below this size is not worth waking a thread for.
  static constexpr size_t leastChunkBytes = 256_KiB;

  // Makes a copier whose every copy has this many bytes.
  explicit StagedCopier(size_t bytes)
      : bytes_(bytes),
        threads_(std::min(
            {mostThreads, perf::usableCpus(), perf::divideRoundingUp(bytes, leastChunkBytes)})),
        chunkBytes_(std::min(mostChunkBytes, perf::divideRoundingUp(bytes, threads_))),
        team_(threads_) {
    for (size_t thread = 0; thread < threads_; ++thread) {
      lanes_.push_back(std::make_unique<Lane>(chunkBytes_));
    }
  }

  size_t threads() const { return threads_; }

  // Returns when the copy is complete.
  void copy(void* dst, const void* src, hipMemcpyKind kind) {
    dst_ = static_cast<char*>(dst);
    src_ = static_cast<const char*>(src);
    nextOffset_ = 0;
    team_.run([this, kind](size_t thread) {
      if (kind == hipMemcpyHostToDevice) {
        upload(*lanes_[thread]);
      } else {
        download(*lanes_[thread]);
      }
    });
  }

 private:
  static constexpr size_t mostThreads = 16;
  // Two chunks of this size stay in a core's own cache. Smaller ones spend their time in calls.
  static constexpr size_t mostChunkBytes = 1_MiB;

  struct Lane {
    explicit Lane(size_t chunkBytes)
        : chunks{{perf::Memory::pinned, chunkBytes}, {perf::Memory::pinned, chunkBytes}} {}

    const perf::Allocation chunks[2];
    const perf::Event crossed[2] = {perf::Event(hipEventDisableTiming),
                                    perf::Event(hipEventDisableTiming)};
    const perf::Stream stream{hipStreamNonBlocking};
  };

  struct Piece {
    size_t offset;
    size_t bytes;  // 0 when none is left
  };

  // Pieces go to whichever thread is free, so that a slow CPU holds nothing up.
  Piece takePiece() {
    const size_t offset = nextOffset_.fetch_add(chunkBytes_);
    return {offset, offset < bytes_ ? std::min(chunkBytes_, bytes_ - offset) : 0};
  }

  void upload(const Lane& lane) {
    size_t taken = 0;
    for (Piece piece = takePiece(); piece.bytes > 0; piece = takePiece(), ++taken) {
      const size_t slot = taken % 2;
      if (taken >= 2) {
        HIPCHECK(hipEventSynchronize(lane.crossed[slot]));
      }
      std::memcpy(lane.chunks[slot].data(), src_ + piece.offset, piece.bytes);
      HIPCHECK(hipMemcpyAsync(dst_ + piece.offset, lane.chunks[slot].data(), piece.bytes,
                              hipMemcpyHostToDevice, lane.stream));
      HIPCHECK(hipEventRecord(lane.crossed[slot], lane.stream));
    }
    HIPCHECK(hipStreamSynchronize(lane.stream));
  }

  Piece request(const Lane& lane, size_t slot) {
    const Piece piece = takePiece();
    if (piece.bytes > 0) {
      HIPCHECK(hipMemcpyAsync(lane.chunks[slot].data(), src_ + piece.offset, piece.bytes,
                              hipMemcpyDeviceToHost, lane.stream));
      HIPCHECK(hipEventRecord(lane.crossed[slot], lane.stream));
    }
    return piece;
  }

  void download(const Lane& lane) {
    Piece piece = request(lane, 0);
    for (size_t slot = 0; piece.bytes > 0; slot = 1 - slot) {
      const Piece next = request(lane, 1 - slot);
      HIPCHECK(hipEventSynchronize(lane.crossed[slot]));
      std::memcpy(dst_ + piece.offset, lane.chunks[slot].data(), piece.bytes);
      piece = next;
    }
  }

  const size_t bytes_;
  const size_t threads_;
  const size_t chunkBytes_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  perf::Team team_;
  char* dst_ = nullptr;
  const char* src_ = nullptr;
  std::atomic<size_t> nextOffset_ = 0;
};

}  // namespace transfers
