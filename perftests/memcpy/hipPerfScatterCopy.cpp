// Compares ways to copy thousands of scattered blocks, as when an inference server moves a KV cache
// between the host and the device. It ends with the best way for each block size. A figure is for
// all the blocks, until they have arrived.
//
// A case copies 4096 blocks, or as many as make 1 GiB, in a shuffled order. `--sizes` gives the
// size of a block. Pageable memory, copies within the device and copies to a peer have only the
// ways `whole`, `loop` and `batch`.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <cstring>
#include <random>

#include "../support/transfers/best_way.h"
#include "../support/transfers/link_copy.h"
#include "perf/graph.h"
#include "perf/team.h"

namespace {

using perf::Memory;

using transfers::Item;

// --- The blocks ---

// One block's copy, by its numbers in the two buffers, as in the block table of a KV cache.
struct Move {
  uint32_t to;
  uint32_t from;
};

// Two buffers of equal blocks. Each block must be aligned for an Item.
struct Route {
  static Route between(const perf::Region& dst, const perf::Region& src) {
    return {dst.data<char>(), src.data<char>(), dst.pitch(), src.pitch(), dst.shape().width};
  }

  __host__ __device__ char* dstOf(Move move) const { return dst + move.to * dstPitch; }
  __host__ __device__ char* srcOf(Move move) const { return src + move.from * srcPitch; }

  char* dst;
  char* src;
  size_t dstPitch;
  size_t srcPitch;
  size_t blockBytes;
};

// Every block has a gap after it, so that no two can be merged into one copy.
perf::Shape shapeOf(size_t blockBytes, size_t blocks) {
  const size_t aligned = perf::roundUp(blockBytes, 256);
  return {blockBytes, blocks, aligned + std::min(aligned, 4_KiB)};
}

// Returns the moves of all blocks, in an order that is random but the same in every run.
std::vector<Move> shuffledMoves(size_t blocks) {
  std::vector<Move> moves;
  for (uint32_t block = 0; block < blocks; ++block) {
    moves.push_back({block, block});
  }
  std::shuffle(moves.begin(), moves.end(), std::minstd_rand());
  return moves;
}

size_t blocksOf(size_t blockBytes) {
  const size_t blocks = std::clamp<size_t>(1_GiB / blockBytes, 2, 4096);
  return perf::smokeOr(3, perf::gpuOrCpu(blocks, std::min<size_t>(blocks, 9)));
}

// The buffers and the list of blocks of one case.
struct Job {
  Job(perf::Case& c, const perf::Direction& direction, const perf::Shape& shape)
      : c(c),
        kind(direction.kind),
        blockBytes(shape.width),
        ends(direction),
        src(ends.source, shape),
        dst(ends.destination, shape),
        route(Route::between(dst, src)),
        moves(shuffledMoves(shape.rows)) {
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

// --- Ways that use the copy calls ---

// The upper bound for the other ways, and never the advice: the same bytes, lying side by side, in
// one copy.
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

// --- Ways that use a kernel ---

// The kernel sees the blocks as one row of items. A tile is the part of that row which a group of
// threads copies in one turn.
constexpr unsigned groupThreads = perf::gpuOrCpu(256, 4);
constexpr unsigned tileItems = 4 * groupThreads;

// The list is in host memory too. Each tile reads its part of the list once, into shared memory,
// because a read by every warp would take a share of the link's requests from the data.
__global__ void copyBlocks(Route route, const Move* list, size_t blocks) {
  __shared__ Move moves[tileItems];
  const size_t blockItems = (route.blockBytes + sizeof(Item) - 1) / sizeof(Item);
  const size_t items = blocks * blockItems;
  for (size_t tile = size_t{blockIdx.x} * tileItems; tile < items;
       tile += size_t{gridDim.x} * tileItems) {
    const size_t end = tile + tileItems < items ? tile + tileItems : items;
    const size_t firstBlock = tile / blockItems;
    // Thread 0 leaves this to the others, so that the host platform's `corrupt` fault hits only
    // data.
    for (size_t block = firstBlock + threadIdx.x - 1; threadIdx.x > 0 && block * blockItems < end;
         block += groupThreads - 1) {
      moves[block - firstBlock] = list[block];
    }
    __syncthreads();
    for (size_t item = tile + threadIdx.x; item < end; item += groupThreads) {
      const Move move = moves[item / blockItems - firstBlock];
      const size_t offset = item % blockItems * sizeof(Item);
      char* dst = route.dstOf(move) + offset;
      const char* src = route.srcOf(move) + offset;
      if (offset + sizeof(Item) <= route.blockBytes) {
        *reinterpret_cast<Item*>(dst) = *reinterpret_cast<const Item*>(src);
        continue;
      }
      for (size_t byte = 0; offset + byte < route.blockBytes; ++byte) {
        dst[byte] = src[byte];
      }
    }
    __syncthreads();
  }
}

// Copies lists of blocks, each list with one launch.
class BlockCopier {
 public:
  explicit BlockCopier(size_t blocks) : list_(perf::Memory::pinned, blocks * sizeof(Move)) {}

  // The last copy must be complete. The list is written each time, as an application's would be.
  void enqueue(const Route& route, const std::vector<Move>& moves, hipStream_t stream) const {
    std::copy(moves.begin(), moves.end(), list_.data<Move>());
    const size_t items = moves.size() * perf::divideRoundingUp(route.blockBytes, sizeof(Item));
    const size_t groups = std::min(perf::divideRoundingUp(items, tileItems), mostGroups_);
    HIP_LAUNCH(copyBlocks, groups, groupThreads, stream, route, list_.data<Move>(), moves.size());
  }

 private:
  const size_t mostGroups_ = size_t{4} * perf::device().computeUnits;
  const perf::Allocation list_;
};

// One kernel reads or writes the pinned memory directly. Writing its list of blocks is timed too.
void byKernel(const Job& job) {
  const BlockCopier copier(job.moves.size());
  job.time([&] { copier.enqueue(job.route, job.moves, job.stream); });
}

// The blocks cross the link side by side in one copy. Threads pack or unpack them on the host, and
// a kernel does so on the device.
void byPacking(const Job& job) {
  const size_t blocks = job.moves.size();
  const perf::Shape packed(job.blockBytes, blocks, perf::roundUp(job.blockBytes, sizeof(Item)));
  const perf::Buffer packedSrc(job.ends.source, packed);
  const perf::Buffer packedDst(job.ends.destination, packed);
  std::vector<Move> packing;
  std::vector<Move> unpacking;
  for (uint32_t place = 0; place < blocks; ++place) {
    packing.push_back({place, job.moves[place].from});
    unpacking.push_back({job.moves[place].to, place});
  }
  // The packed blocks are poisoned too, or those of an earlier pass could hide a step that was
  // lost.
  job.c.expect(
      [&] {
        packedSrc.poison({});
        packedDst.poison({});
      },
      [] {});
  job.c.setPoisonTwice();

  const size_t threads = std::min<size_t>({8, perf::usableCpus(), packed.bytes() / 1_MiB + 1});
  perf::Team team(threads);
  const BlockCopier copier(blocks);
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
    copyWithin(packedSrc, job.src, packing);
    HIPCHECK(hipMemcpyAsync(packedDst.data(), packedSrc.data(), packed.bytesWithPadding(), job.kind,
                            job.stream));
    copyWithin(job.dst, packedDst, unpacking);
  });
}

// --- The cases and the advice ---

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
          way.time(Job(c, direction, isWhole ? blocks * blockBytes : shapeOf(blockBytes, blocks)));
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
