// Runs several transfers across links so that they start together and end together.
#pragma once

#include <algorithm>
#include <cmath>
#include <list>

#include "link_copy.h"
#include "perf/peer_links.h"
#include "perf/perf.h"

namespace transfers {

constexpr int host = -1;

struct Route {
  int from;
  int to;

  // Returns the GPU that does the work. Between GPUs it is the sender, because writes need no
  // reply.
  int worker() const { return from == host ? to : from; }
  bool betweenGpus() const { return from != host && to != host; }
  perf::Place place(int end) const {
    return end == host ? perf::Place(perf::Memory::pinned, worker())
                       : perf::Place(perf::Memory::device, end);
  }
};

enum class Method { engine, kernel };

struct Leg {
  Leg(const Route& route, size_t bytes)
      : route(route), src(route.place(route.from), bytes), dst(route.place(route.to), bytes) {}

  LegPointers pointers() const { return {dst.data(), src.data()}; }

  const Route route;
  const perf::Buffer src;
  const perf::Buffer dst;
};

// A lane is the work of one stream: one leg, or both legs of a GPU if a kernel does the copying.
// Construct it while the GPU that does its work is current.
struct Lane {
  int worker() const { return legs.front().route.worker(); }
  double seconds() const { return perf::elapsedSeconds(begin, end); }

  void enqueue(Method method, size_t gridBlocks) const {
    const Leg& leg = legs.front();
    if (method == Method::kernel && legs.size() == 2) {
      launchLinkCopy({leg.pointers(), legs.back().pointers()}, bytes, gridBlocks, stream);
    } else if (method == Method::kernel) {
      launchLinkCopy({leg.pointers()}, bytes, gridBlocks, stream);
    } else if (leg.route.betweenGpus()) {
      HIPCHECK(hipMemcpyPeerAsync(leg.dst.data(), leg.route.to, leg.src.data(), leg.route.from,
                                  bytes, stream));
    } else {
      HIPCHECK(hipMemcpyAsync(leg.dst.data(), leg.src.data(), bytes, hipMemcpyDefault, stream));
    }
  }

  std::list<Leg> legs;
  size_t bytes = 0;  // the bytes that each leg copies, from the start of its buffers
  const perf::Stream stream{hipStreamNonBlocking};
  const perf::Event begin;
  const perf::Event end;
};

// The lanes of one case. The time on stream() runs from their common start to the last end, so the
// total bandwidth is never a sum of rates that were measured at different moments.
class Transfers {
 public:
  Transfers(const std::vector<Route>& routes, Method method, size_t bytes)
      : method_(method), bufferBytes_(bytes) {
    for (const Route& route : routes) {
      if (route.betweenGpus()) {
        peerLinks_.open(route.from, route.to);
      }
      const perf::DeviceScope scope(route.worker());
      const auto shared = std::find_if(lanes_.begin(), lanes_.end(), [&](const Lane& lane) {
        return method == Method::kernel && lane.worker() == route.worker();
      });
      (shared != lanes_.end() ? *shared : lanes_.emplace_back()).legs.emplace_back(route, bytes);
    }
    setBytes(bytes);
  }

  void setBytes(size_t bytes) {
    for (Lane& lane : lanes_) {
      lane.bytes = bytes;
    }
  }

  hipStream_t stream() const { return forks() ? joining_ : lanes_.front().stream; }

  void enqueue() const {
    if (!forks()) {
      enqueueRepeats(lanes_.front());
      return;
    }
    HIPCHECK(hipEventRecord(start_, joining_));
    for (const Lane& lane : lanes_) {
      const perf::DeviceScope scope(lane.worker());
      HIPCHECK(hipStreamWaitEvent(lane.stream, start_, 0));
      HIPCHECK(hipEventRecord(lane.begin, lane.stream));
      enqueueRepeats(lane);
      HIPCHECK(hipEventRecord(lane.end, lane.stream));
    }
    for (const Lane& lane : lanes_) {
      HIPCHECK(hipStreamWaitEvent(joining_, lane.end, 0));
    }
    HIPCHECK(hipEventRecord(end_, joining_));
  }

  // Gives the slower lanes fewer bytes until all end together, because a lane that ran on alone
  // would measure a link that it no longer shares. Returns the share of the buffers' bytes that a
  // pass then moves.
  double balance() {
    constexpr int rounds = 4;
    // No lane is cut below this size. A smaller transfer's time is mostly overhead, which does not
    // shrink with its bytes.
    const size_t leastBytes = perf::gpuOrCpu(8_MiB, 1_MiB);
    if (lanes_.size() == 1 || bufferBytes_ <= leastBytes) {
      return 1;
    }
    runOnce();
    for (int round = 0; round < rounds; ++round) {
      runOnce();
      double longestPossibleSeconds = HUGE_VAL;
      for (const Lane& lane : lanes_) {
        longestPossibleSeconds = std::min(longestPossibleSeconds, lane.seconds() / shareOf(lane));
      }
      for (Lane& lane : lanes_) {
        const double bytes = static_cast<double>(lane.bytes) * longestPossibleSeconds /
                             std::max(lane.seconds(), 1e-9);
        lane.bytes =
            std::clamp(perf::roundUp(static_cast<size_t>(bytes), 4_KiB), leastBytes, bufferBytes_);
      }
    }
    double shares = 0;
    for (const Lane& lane : lanes_) {
      shares += shareOf(lane);
    }
    return shares / static_cast<double>(lanes_.size());
  }

  // Tells the case what to verify. The part of a destination that its lane does not copy serves as
  // guard bytes.
  void expectIn(perf::Case& c) {
    const auto movedPart = [&](const perf::Buffer& buffer, size_t bytes) -> const perf::Region& {
      return bytes == bufferBytes_ ? static_cast<const perf::Region&>(buffer)
                                   : parts_.emplace_back(buffer.place(), buffer.data(), bytes, 0,
                                                         bufferBytes_ - bytes);
    };
    for (const Lane& lane : lanes_) {
      for (const Leg& leg : lane.legs) {
        c.expectCopy(movedPart(leg.dst, lane.bytes), movedPart(leg.src, lane.bytes));
      }
    }
  }

  // Returns the time of the quickest lane in the last pass, as a share of that whole pass.
  double overlap() const {
    double share = 1;
    for (const Lane& lane : lanes_) {
      share = forks() ? std::min(share, lane.seconds() / perf::elapsedSeconds(start_, end_)) : 1;
    }
    return share;
  }

  // Returns whether balance() has cut a lane to under a quarter. That happens to a lane that only
  // waits for another lane's copy engine, although overlap() sees the two as running together.
  bool starvesALane() const {
    return std::any_of(lanes_.begin(), lanes_.end(),
                       [&](const Lane& lane) { return shareOf(lane) < 0.25; });
  }

  size_t repeats = 1;
  size_t gridBlocks = 0;

 private:
  bool forks() const {
    return lanes_.size() > 1 || lanes_.front().worker() != perf::options().device;
  }
  double shareOf(const Lane& lane) const {
    return static_cast<double>(lane.bytes) / static_cast<double>(bufferBytes_);
  }

  void enqueueRepeats(const Lane& lane) const {
    for (size_t repeat = 0; repeat < repeats; ++repeat) {
      lane.enqueue(method_, gridBlocks);
    }
  }

  void runOnce() const {
    enqueue();
    HIPCHECK(hipStreamSynchronize(joining_));
  }

  const Method method_;
  const size_t bufferBytes_;
  perf::PeerLinks peerLinks_;
  std::list<Lane> lanes_;
  std::list<perf::Region> parts_;
  const perf::Stream joining_{hipStreamNonBlocking};
  const perf::Event start_;
  const perf::Event end_;
};

}  // namespace transfers
