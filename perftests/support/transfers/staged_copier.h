// Copies between the host's ordinary memory, or a file, and the device at close to the pinned rate.
//
// A runtime stages pageable memory through a pinned buffer on one thread, whose memcpy is several
// times slower than the link. Here many threads move small pieces into or out of a ring of pinned
// memory, and make no HIP call. The calling thread sends each run of finished pieces across the
// link as one copy. So the link starts after the first piece, and then gets copies that are large
// enough to keep it full.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>

#include "perf/perf.h"
#include "perf/team.h"

namespace transfers {

class StagedCopier {
 public:
  // The size of a piece, unless the whole copy is smaller.
  static constexpr size_t leastChunkBytes = 256_KiB;

  // Moves `bytes` between `staged` and the place `offset` of the host's data.
  using Mover = std::function<void(char* staged, size_t offset, size_t bytes)>;

  // Makes a copier whose every copy has this many bytes.
  explicit StagedCopier(size_t bytes)
      : bytes_(bytes),
        pieceBytes_(std::min(bytes, leastChunkBytes)),
        pieces_(perf::divideRoundingUp(bytes, pieceBytes_)),
        helpers_(std::min({mostHelpers, perf::usableCpus() - 1, pieces_ / 2})),
        slots_(std::min(pieces_, ringBytes / leastChunkBytes)),
        ring_(perf::Memory::pinned, slots_.size() * pieceBytes_),
        team_(helpers_ + 1) {}

  size_t threads() const { return helpers_ + 1; }

  // These return when the copy is complete.
  void copy(void* dst, const void* src, hipMemcpyKind kind) {
    if (kind == hipMemcpyHostToDevice) {
      upload(dst, [src](char* staged, size_t offset, size_t bytes) {
        std::memcpy(staged, static_cast<const char*>(src) + offset, bytes);
      });
    } else {
      run(const_cast<void*>(src), false, [dst](char* staged, size_t offset, size_t bytes) {
        std::memcpy(static_cast<char*>(dst) + offset, staged, bytes);
      });
    }
  }
  void upload(void* dst, const Mover& read) { run(dst, true, read); }

 private:
  // These three were the best on an H200 with 16 cores. The link reads slowly from a core's own
  // cache, and a ring of 8 MiB, which stays there, gave half the rate.
  static constexpr size_t ringBytes = 32_MiB;
  static constexpr size_t piecesPerCopy = 8_MiB / leastChunkBytes;
  static constexpr size_t mostHelpers = 14;
  // One copy runs while the others wait behind it, so the link never waits for this thread.
  static constexpr size_t copiesInFlight = 3;

  struct alignas(64) Counter {
    std::atomic<size_t> value = 0;
  };

  struct Flight {
    perf::Event landed{hipEventDisableTiming};
    size_t endPiece = 0;
  };

  void run(void* device, bool upwards, const Mover& move) {
    device_ = static_cast<char*>(device);
    upwards_ = upwards;
    abandoned_ = false;
    taken_.value = crossed_.value = 0;
    for (Counter& slot : slots_) {
      slot.value = 0;
    }
    team_.run([&](size_t member) {
      try {
        member == 0 ? feedLink(move) : moveAllPieces(move);
      } catch (...) {
        abandoned_ = true;
        throw;
      }
    });
  }

  Counter& slotOf(size_t piece) { return slots_[piece % slots_.size()]; }
  char* stagedAt(size_t piece) { return ring_.data<char>() + piece % slots_.size() * pieceBytes_; }
  size_t offsetOf(size_t piece) const { return std::min(bytes_, piece * pieceBytes_); }

  // The side that writes the ring may be one whole ring ahead of the side that reads it.
  size_t endForHost() const {
    return std::min(pieces_, crossed_.value + (upwards_ ? slots_.size() : 0));
  }
  size_t endForLink(size_t movedByHost) const {
    return std::min(pieces_, movedByHost + (upwards_ ? 0 : slots_.size()));
  }

  // Pieces go to whichever thread is free. Returns false if the link has not yet made room for one.
  bool moveOnePiece(const Mover& move) {
    size_t piece = taken_.value;
    do {
      if (piece >= endForHost()) {
        return false;
      }
    } while (!taken_.value.compare_exchange_weak(piece, piece + 1));
    move(stagedAt(piece), offsetOf(piece), offsetOf(piece + 1) - offsetOf(piece));
    slotOf(piece).value = piece + 1;
    return true;
  }

  void moveAllPieces(const Mover& move) {
    while (taken_.value < pieces_ && !abandoned_) {
      if (!moveOnePiece(move)) {
        std::this_thread::yield();
      }
    }
  }

  void send(size_t piece, Flight& flight) {
    char* onDevice = device_ + offsetOf(piece);
    const size_t bytes = offsetOf(flight.endPiece) - offsetOf(piece);
    if (upwards_) {
      HIPCHECK(hipMemcpyAsync(onDevice, stagedAt(piece), bytes, hipMemcpyHostToDevice, stream_));
    } else {
      HIPCHECK(hipMemcpyAsync(stagedAt(piece), onDevice, bytes, hipMemcpyDeviceToHost, stream_));
    }
    HIPCHECK(hipEventRecord(flight.landed, stream_));
  }

  void feedLink(const Mover& move) {
    size_t movedByHost = 0;  // All pieces before this one are finished.
    size_t sent = 0;
    size_t started = 0;
    size_t landed = 0;
    while ((crossed_.value < pieces_ || movedByHost < pieces_) && !abandoned_) {
      while (slotOf(movedByHost).value > movedByHost) {
        ++movedByHost;
      }
      const size_t endOfRing = perf::roundUp(sent + 1, slots_.size());
      const size_t end = std::min({endForLink(movedByHost), sent + piecesPerCopy, endOfRing});
      if (end > sent && started - landed < copiesInFlight) {
        Flight& flight = flights_[started++ % copiesInFlight];
        flight.endPiece = end;
        send(std::exchange(sent, end), flight);
      } else if (const Flight& oldest = flights_[landed % copiesInFlight];
                 landed < started && HIP_IS_READY(hipEventQuery(oldest.landed))) {
        crossed_.value = oldest.endPiece;
        ++landed;
      } else if (const bool mayHelp = landed == started || helpers_ == 0;
                 !mayHelp || !moveOnePiece(move)) {
        // While a copy is in flight, moving a piece could make this thread late for the next one.
        std::this_thread::yield();
      }
    }
  }

  const size_t bytes_;
  const size_t pieceBytes_;
  const size_t pieces_;
  const size_t helpers_;
  // A slot holds one more than the number of the last piece that the host has finished in it.
  std::vector<Counter> slots_;
  const perf::Allocation ring_;
  const perf::Stream stream_{hipStreamNonBlocking};
  Flight flights_[copiesInFlight];
  perf::Team team_;

  char* device_ = nullptr;
  bool upwards_ = true;
  std::atomic<bool> abandoned_ = false;
  Counter taken_;    // the pieces that a thread has begun to move
  Counter crossed_;  // the pieces whose copy across the link is complete
};

}  // namespace transfers
