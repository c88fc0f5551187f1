// Compares ways to copy thousands of scattered blocks, as when an inference server moves a KV cache
// between the host and the device. It ends with the best way for each block size. A figure is for
// all the blocks, until they have arrived.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <cstring>

#include "../support/scatter/blocks.h"
#include "../support/transfers/best_way.h"
#include "perf/graph.h"
#include "perf/team.h"

namespace {

using perf::Memory;
using scatter::Move;
using scatter::Route;

size_t blocksOf(size_t blockBytes) {
  const size_t blocks = std::clamp<size_t>(1_GiB / blockBytes, 2, 4096);
  return perf::smokeOr(3, perf::gpuOrCpu(blocks, std::min<size_t>(blocks, 9)));
}

struct Job {
  Job(perf::Case& c, const perf::Direction& direction, const perf::Shape& shape)
      : c(c),
        kind(direction.kind),
        blockBytes(shape.width),
        ends(direction),
        src(ends.source, shape),
        dst(ends.destination, shape),
        route(Route::between(dst, src)),
        moves(scatter::shuffledMoves(shape.rows)) {
    c.expectCopy(dst, src);
    c.addMetric("blocks", static_cast<double>(moves.size()));
  }

  void enqueueEach() const {
    for (const Move& move : moves) {
      HIPCHECK(hipMemcpyAsync(route.dstOf(move), route.srcOf(move), blockBytes, kind, stream));
    }
  }

  void time(const perf::Action& enqueue) const {
    c.timeOnHost([&] {
      enqueue();
      HIPCHECK(hipStreamSynchronize(stream));
    });
  }

  perf::Case& c;
  const hipMemcpyKind kind;
  const size_t blockBytes;
  const perf::Ends ends;
  const perf::Buffer src;
  const perf::Buffer dst;
  const Route route;
  const std::vector<Move> moves;
  const perf::Stream stream{hipStreamNonBlocking};
};

// This is the mark to aim at: the same bytes, lying side by side, in one copy.
void asOneCopy(const Job& job) {
  job.time([&] {
    HIPCHECK(hipMemcpyAsync(job.dst.data(), job.src.data(), job.dst.bytes(), job.kind, job.stream));
  });
}

void byLoop(const Job& job) {
  job.time([&] { job.enqueueEach(); });
}

void byStreams(const Job& job) {
  constexpr size_t count = 4;
  const perf::Stream streams[count];
  job.c.timeOnHost([&] {
    for (size_t block = 0; block < job.moves.size(); ++block) {
      const Move& move = job.moves[block];
      HIPCHECK(hipMemcpyAsync(job.route.dstOf(move), job.route.srcOf(move), job.blockBytes,
                              job.kind, streams[block % count]));
    }
    for (const perf::Stream& stream : streams) {
      HIPCHECK(hipStreamSynchronize(stream));
    }
  });
}

constexpr const char* lacksBatchCall =
    "needs hipMemcpyBatchAsync, which came with ROCm 7.1 and CUDA 12.8";

void byBatchCall([[maybe_unused]] const Job& job) {
#if HIPPERF_HAS_BATCH_COPY
  const auto hipMemcpyBatchAsync = perf::platform::findMemcpyBatchAsync();
  perf::skipUnless(hipMemcpyBatchAsync != nullptr, lacksBatchCall);
  std::vector<void*> dsts;
  std::vector<void*> srcs;
  for (const Move& move : job.moves) {
    dsts.push_back(job.route.dstOf(move));
    srcs.push_back(job.route.srcOf(move));
  }
  std::vector<size_t> sizes(dsts.size(), job.blockBytes);
  hipMemcpyAttributes attributes{};
  attributes.srcAccessOrder = hipMemcpySrcAccessOrderStream;
  size_t firstCopy = 0;
  size_t failedCopy = 0;
  constexpr bool withAttributes = perf::platform::batchCopyTakesAttributes;
  job.time([&] {
    HIPCHECK_OR_SKIP(hipMemcpyBatchAsync(dsts.data(), srcs.data(), sizes.data(), sizes.size(),
                                         withAttributes ? &attributes : nullptr,
                                         withAttributes ? &firstCopy : nullptr,
                                         withAttributes ? 1 : 0, &failedCopy, job.stream));
  });
#else
  throw perf::Skip(lacksBatchCall);
#endif
}

// Only the replay is timed, so this way suits a list of blocks that does not change.
void byGraph(const Job& job) {
  const perf::Graph graph(job.stream, [&] { job.enqueueEach(); });
  const perf::ExecutableGraph executable(graph);
  job.time([&] { HIPCHECK(hipGraphLaunch(executable, job.stream)); });
}

// The blocks cross the link side by side in one copy. Threads pack or unpack them on the host, and
// a kernel does so on the device.
void byPacking(const Job& job) {
  const size_t blocks = job.moves.size();
  const perf::Shape packed(job.blockBytes, blocks,
                           perf::roundUp(job.blockBytes, sizeof(transfers::Item)));
  const perf::Buffer near(job.ends.source, packed);
  const perf::Buffer far(job.ends.destination, packed);
  std::vector<Move> packing;
  std::vector<Move> unpacking;
  for (uint32_t place = 0; place < blocks; ++place) {
    packing.push_back({place, job.moves[place].from});
    unpacking.push_back({job.moves[place].to, place});
  }
  // The packed blocks are spoilt too, or those of an earlier pass could hide a step that was lost.
  job.c.expect(
      [&] {
        near.poison({});
        far.poison({});
      },
      [] {});
  job.c.setPoisonTwice();

  const size_t threads = std::min<size_t>({8, perf::usableCpus(), packed.bytes() / 1_MiB + 1});
  perf::Team team(threads);
  const scatter::BlockCopier copier(blocks);
  const auto copyWithin = [&](const perf::Buffer& dst, const perf::Buffer& src,
                              const std::vector<Move>& moves) {
    const Route route = Route::between(dst, src);
    if (dst.place().memory == Memory::device) {
      copier.enqueue(route, moves, job.stream);
      return;
    }
    HIPCHECK(hipStreamSynchronize(job.stream));
    team.run([&](size_t member) {
      for (size_t move = blocks * member / threads; move < blocks * (member + 1) / threads;
           ++move) {
        std::memcpy(route.dstOf(moves[move]), route.srcOf(moves[move]), job.blockBytes);
      }
    });
  };
  job.time([&] {
    copyWithin(near, job.src, packing);
    HIPCHECK(
        hipMemcpyAsync(far.data(), near.data(), packed.bytesWithPadding(), job.kind, job.stream));
    copyWithin(job.dst, far, unpacking);
  });
}

void byKernel(const Job& job) {
  const scatter::BlockCopier copier(job.moves.size());
  job.time([&] { copier.enqueue(job.route, job.moves, job.stream); });
}

struct Way {
  const char* name;
  void (*time)(const Job&);
  bool needsPinnedEnd;
  bool quick;
};

constexpr Way ways[] = {
    {"whole", asOneCopy, false, true},   {"loop", byLoop, false, false},
    {"streams", byStreams, true, false}, {"batch", byBatchCall, false, true},
    {"graph", byGraph, true, false},     {"pack", byPacking, true, false},
    {"kernel", byKernel, true, true},
};

constexpr perf::Direction directions[] = {
    {"H2D", hipMemcpyHostToDevice, Memory::pinned, Memory::device},
    {"D2H", hipMemcpyDeviceToHost, Memory::device, Memory::pinned},
    {"H2D", hipMemcpyHostToDevice, Memory::pageable, Memory::device},
    {"D2H", hipMemcpyDeviceToHost, Memory::device, Memory::pageable},
    {"D2D", hipMemcpyDeviceToDevice, Memory::device, Memory::device},
    {"peer", hipMemcpyDeviceToDevice, Memory::device, Memory::device, perf::Peer::accessEnabled},
};

// Returns "pinned" or "pageable" for a direction with an end on the host, and otherwise "device".
const char* memoryOf(const perf::Direction& direction) {
  return perf::nameOf(std::min(direction.source, direction.destination));
}

bool hasPinnedEnd(const perf::Direction& direction) {
  return direction.source == Memory::pinned || direction.destination == Memory::pinned;
}

void runSize(perf::Suite& suite, const perf::Direction& direction, size_t blockBytes,
             perf::Advice& advice) {
  const bool pinned = hasPinnedEnd(direction);
  std::optional<perf::Result> whole;
  std::vector<perf::Contender> contenders;
  for (const Way& way : ways) {
    if (way.needsPinnedEnd && !pinned) {
      continue;
    }
    const perf::Name name{"scatter", perf::axis("direction", direction.name),
                          perf::axis("memory", memoryOf(direction)), perf::axis("way", way.name),
                          perf::axis("block", blockBytes, "B")};
    const bool isWhole = way.time == asOneCopy;
    const auto result =
        suite.run(name.quickIf(way.quick && pinned && blockBytes == 4_KiB), [&](perf::Case& c) {
          const size_t blocks = blocksOf(blockBytes);
          way.time(Job(c, direction,
                       isWhole ? blocks * blockBytes : scatter::shapeOf(blockBytes, blocks)));
        });
    if (isWhole) {
      whole = result;
    } else if (result) {
      contenders.push_back({way.name, *result});
    }
  }
  transfers::addBestWay(advice,
                        {direction.name, memoryOf(direction), perf::formatBytes(blockBytes)},
                        contenders, whole, "batch");
}

void declare(perf::Suite& suite) {
  perf::Advice advice{"Which way copies scattered blocks fastest?",
                      transfers::bestWayRule(),
                      {"direction", "memory", "block", "GB/s", "of-one-whole-copy",
                       "times-the-batch-call", "best"}};
  for (const perf::Direction& direction : directions) {
    const bool pinned = hasPinnedEnd(direction);
    for (const size_t blockBytes : pinned ? suite.sizes({512, 4_KiB, 32_KiB, 256_KiB, 1_MiB})
                                          : suite.sizes({4_KiB, 64_KiB})) {
      runSize(suite, direction, blockBytes, advice);
    }
  }
  suite.advise(advice);
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite(declare);
}
