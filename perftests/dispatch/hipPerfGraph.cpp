// Measures each step in the life of a graph, from its capture to its destruction, beside launching
// the same work directly. A figure is for the whole graph. It ends with the number of replays after
// which a graph pays.
//
// A kernel node has one thread, and a copy or memset node covers 4 KiB, so the figures show the
// runtime's cost and not that of the work. Every sample launches the graph once, if need be outside
// the time, and a lost node, a lost update or a wrong order fails the case. `upload`, `update-none`
// and `destroy` have no effect that can be checked, so for them this shows only that the graph
// works.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <algorithm>
#include <cmath>

#include "../support/pool.h"
#include "perf/graph.h"

namespace {

// --- The shapes of a graph ---

using Indexes = std::vector<size_t>;

// A shape is a function that returns the nodes for which `node` must wait.
using Dependencies = Indexes (*)(size_t node, size_t nodes);

// Each node waits for the one before it.
Indexes chain(size_t node, size_t /*nodes*/) { return node == 0 ? Indexes{} : Indexes{node - 1}; }

Indexes range(size_t begin, size_t end) {
  Indexes indexes;
  while (begin < end) {
    indexes.push_back(begin++);
  }
  return indexes;
}

// One node starts all the others, and the last joins them.
Indexes fan(size_t node, size_t nodes) {
  return node == 0 ? Indexes{} : node + 1 < nodes ? Indexes{0} : range(1, node);
}

// Each layer of four nodes waits for the whole layer before it.
Indexes layers(size_t node, size_t /*nodes*/) {
  const size_t firstOfLayer = node / 4 * 4;
  return firstOfLayer == 0 ? Indexes{} : range(firstOfLayer - 4, firstOfLayer);
}

// One node starts three chains, and the last joins them, as attention's three projections do.
Indexes branches(size_t node, size_t nodes) {
  return node == 0          ? Indexes{}
         : node + 1 < nodes ? Indexes{node > 3 ? node - 3 : 0}
                            : range(node - 3, node);
}

// --- The work of its nodes ---

// The nodes of a workload take these kinds in turn. For example, {allocate, kernel, free} makes a
// third of them kernels.
enum class Node { kernel, copy, upload, memset, allocate, free };

// What one kernel node has done so far.
struct Tally {
  unsigned runs;
  unsigned sum;
};

// Counts its run and adds `value` to its sum, but only if `earlier`, a kernel that it depends on,
// has run before it. If it is given `scratch`, an allocation node's block, the value passes through
// that block.
__global__ void countRun(Tally* own, const Tally* earlier, unsigned value,
                         volatile unsigned* scratch) {
  if (scratch != nullptr) {
    *scratch = value;
  }
  if (earlier == nullptr || earlier->runs > own->runs) {
    ++own->runs;
    own->sum += scratch != nullptr ? *scratch : value;
  }
}

// The arguments of one countRun, in the form that a graph takes.
struct KernelLaunch : perf::NotCopied {
  KernelLaunch(Tally* own, const Tally* earlier, unsigned value, void* scratch)
      : own(own), earlier(earlier), value(value), scratch(static_cast<unsigned*>(scratch)) {
    parameters.func = const_cast<void*>(perf::platform::kernelAddress(countRun));
    parameters.gridDim = parameters.blockDim = dim3(1);
    parameters.kernelParams = arguments;
  }

  Tally* own;
  const Tally* earlier;
  unsigned value;
  volatile unsigned* scratch;
  void* arguments[4] = {&own, &earlier, &value, &scratch};
  hipKernelNodeParams parameters{};
};

// The work of all nodes. It can be launched on a stream or added to a graph, and it checks that
// every node ran.
class Workload : perf::NotCopied {
 public:
  // The shape must be a chain unless all nodes are kernels. This also tells the case how to verify
  // the work.
  Workload(perf::Case& c, std::vector<Node> kinds, size_t nodes, Dependencies dependencies)
      : kinds_(std::move(kinds)),
        nodes_(nodes),
        groups_(nodes / kinds_.size()),
        dependencies_(dependencies),
        values_(groups_, 1),
        sums_(groups_) {
    if (has(Node::allocate)) {
      perf::skipUnless(HIPPERF_HAS_GRAPH_ALLOCATION,
                       "needs allocation nodes, which work from ROCm 6.2 on");
      pool_.emplace();
      calls::verifyAtEnd(
          c, [this] { perf::verifyThat(pool_->usedBytes() == 0, "a block was not freed"); });
    }
    if (has(Node::kernel)) {
      tallies_.emplace(perf::Memory::device, groups_ * sizeof(Tally));
      resetTallies();
      c.expect([this] { resetTallies(); }, [this] { checkTallies(); });
    }
    if (has(Node::copy) || has(Node::upload)) {
      src_.emplace(has(Node::copy) ? perf::Memory::device : perf::Memory::pinned,
                   groups_ * pieceBytes);
      c.expectCopy(copied_.emplace(perf::Memory::device, src_->bytes()), *src_);
    }
    if (has(Node::memset)) {
      c.expectFill(filled_.emplace(perf::Memory::device, groups_ * pieceBytes),
                   perf::Content::repeating(fillValue));
    }
    // The pieces are so small that a bandwidth would mislead.
    c.setTraffic({});
    c.setPoisonTwice();
  }

  size_t nodes() const { return nodes_; }

  // Sets the value that each kernel must add to its sum in the next runs. Graphs that are made
  // later take these values too.
  void setValues(unsigned value) { std::fill(values_.begin(), values_.end(), value); }
  void setValue(size_t kernel, unsigned value) { values_[kernel] = value; }
  // Notes that the work has been run once more.
  void expectRun() {
    ++runs_;
    std::transform(sums_.begin(), sums_.end(), values_.begin(), sums_.begin(), std::plus());
  }

  KernelLaunch launchOf(size_t group, void* scratch = nullptr) const {
    Tally* tallies = tallies_.value().data<Tally>();
    return {tallies + group, earlier_[group] < groups_ ? tallies + earlier_[group] : nullptr,
            values_[group], scratch};
  }

  // Puts all the nodes on one stream, in order.
  void enqueue(hipStream_t stream) const {
    const auto free = [stream](void* data) { HIPCHECK_LATER(hipFreeAsync(data, stream)); };
    std::unique_ptr<void, decltype(free)> block(nullptr, free);
    for (size_t node = 0; node < nodes_; ++node) {
      const size_t group = node / kinds_.size();
      const Node kind = kinds_[node % kinds_.size()];
      if (kind == Node::kernel) {
        const KernelLaunch k = launchOf(group, block.get());
        HIP_LAUNCH(countRun, 1, 1, stream, k.own, k.earlier, k.value, k.scratch);
      } else if (kind == Node::memset) {
        HIPCHECK(hipMemsetAsync(pieceOf(filled_, group), fillValue, pieceBytes, stream));
      } else if (kind == Node::allocate) {
        void* data = nullptr;
        HIPCHECK(hipMallocFromPoolAsync(&data, pieceBytes, pool_.value(), stream));
        block.reset(data);
      } else if (kind == Node::free) {
        block.reset();
      } else {
        HIPCHECK(hipMemcpyAsync(pieceOf(copied_, group), pieceOf(src_, group), pieceBytes,
                                copyKind(kind), stream));
      }
    }
  }

  // Adds the nodes with their dependencies, and returns them.
  std::vector<hipGraphNode_t> addTo(hipGraph_t graph) const {
    std::vector<hipGraphNode_t> added(nodes_);
    std::vector<hipGraphNode_t> after;
    void* block = nullptr;
    for (size_t node = 0; node < nodes_; ++node) {
      after.clear();
      for (const size_t earlier : dependencies_(node, nodes_)) {
        after.push_back(added[earlier]);
      }
      added[node] = addNode(graph, node, after, block);
    }
    return added;
  }

 private:
  static constexpr size_t pieceBytes = 4_KiB;
  static constexpr uint8_t fillValue = 0x3C;

  static hipMemcpyKind copyKind(Node kind) {
    return kind == Node::copy ? hipMemcpyDeviceToDevice : hipMemcpyHostToDevice;
  }
  static char* pieceOf(const std::optional<perf::Buffer>& buffer, size_t group) {
    return buffer.value().data<char>() + group * pieceBytes;
  }
  bool has(Node kind) const { return std::count(kinds_.begin(), kinds_.end(), kind) > 0; }

  // Returns, for each kernel, the one that it must find to have run, or `groups_` for none. The
  // choice varies, so that a join does not always look at the same branch.
  std::vector<size_t> chooseEarlier() const {
    std::vector<size_t> chosen;
    for (size_t group = 0; group < groups_; ++group) {
      const std::vector<size_t> all = dependencies_(group, groups_);
      chosen.push_back(all.empty() ? groups_ : all[group % all.size()]);
    }
    return chosen;
  }

  hipGraphNode_t addNode(hipGraph_t graph, size_t index, const std::vector<hipGraphNode_t>& after,
                         void*& block) const {
    const size_t group = index / kinds_.size();
    const Node kind = kinds_[index % kinds_.size()];
    const hipGraphNode_t* list = after.empty() ? nullptr : after.data();
    hipGraphNode_t node = nullptr;
    if (kind == Node::kernel) {
      const KernelLaunch launch = launchOf(group, block);
      HIPCHECK(hipGraphAddKernelNode(&node, graph, list, after.size(), &launch.parameters));
    } else if (kind == Node::memset) {
      hipMemsetParams fill{};
      fill.dst = pieceOf(filled_, group);
      fill.value = fillValue;
      fill.elementSize = fill.height = 1;
      fill.width = fill.pitch = pieceBytes;
      HIPCHECK(hipGraphAddMemsetNode(&node, graph, list, after.size(), &fill));
    } else if (kind == Node::copy || kind == Node::upload) {
      HIPCHECK(hipGraphAddMemcpyNode1D(&node, graph, list, after.size(), pieceOf(copied_, group),
                                       pieceOf(src_, group), pieceBytes, copyKind(kind)));
    }
#if HIPPERF_HAS_GRAPH_ALLOCATION
    if (kind == Node::allocate) {
      hipMemAllocNodeParams allocation{};
      allocation.poolProps = pools::propertiesOf(hipMemHandleTypeNone);
      allocation.bytesize = pieceBytes;
      HIPCHECK_OR_SKIP(hipGraphAddMemAllocNode(&node, graph, list, after.size(), &allocation));
      block = allocation.dptr;
    } else if (kind == Node::free) {
      HIPCHECK(hipGraphAddMemFreeNode(&node, graph, list, after.size(), block));
    }
#endif
    return node;
  }

  void resetTallies() {
    calls::regionAt(tallies_.value().data(), groups_ * sizeof(Tally)).fill({});
    runs_ = 0;
    std::fill(sums_.begin(), sums_.end(), 0);
  }

  void checkTallies() const {
    std::vector<Tally> found(groups_);
    HIPCHECK(hipMemcpy(found.data(), tallies_.value().data(), groups_ * sizeof(Tally),
                       hipMemcpyDeviceToHost));
    for (size_t kernel = 0; kernel < groups_; ++kernel) {
      if (found[kernel].runs != runs_ || found[kernel].sum != sums_[kernel]) {
        perf::failVerification(
            "kernel %zu ran in its turn %u of %u times, and its values add up to %u in place of %u",
            kernel, found[kernel].runs, runs_, found[kernel].sum, sums_[kernel]);
      }
    }
  }

  const std::vector<Node> kinds_;
  const size_t nodes_;
  const size_t groups_;  // the number of nodes of each kind
  const Dependencies dependencies_;
  const std::vector<size_t> earlier_ = chooseEarlier();
  std::vector<unsigned> values_;
  std::vector<unsigned> sums_;
  unsigned runs_ = 0;
  // Direct launches allocate from a pool that keeps its memory, as a graph keeps its own.
  std::optional<pools::Pool> pool_;
  std::optional<perf::Allocation> tallies_;
  std::optional<perf::Buffer> src_;
  std::optional<perf::Buffer> copied_;
  std::optional<perf::Buffer> filled_;
};

struct Family {
  const char* shape;
  Dependencies dependencies;
  const char* kind;
  std::vector<Node> nodeKinds;
  std::vector<size_t> nodeCounts;
};

// --- The steps of its life ---

// A graph at any step of its life, with the stream that launches it.
struct TimedGraph {
  TimedGraph(perf::Case& c, const Family& family, size_t nodes)
      : c(c), work(c, family.nodeKinds, nodes, family.dependencies) {}

  void build() {
    graph.emplace();
    nodes = work.addTo(*graph);
  }
  void instantiate() { executable.emplace(*graph); }
  void destroy() {
    executable.reset();
    graph.reset();
  }
  void rebuild() {
    destroy();
    build();
    instantiate();
  }
  void launchAndWait() {
    enqueueSeconds = perf::secondsOf([&] { HIPCHECK(hipGraphLaunch(*executable, stream)); });
    HIPCHECK(hipStreamSynchronize(stream));
  }

  // Samples `timed`, and runs the other two around it. One of the three must run the work once.
  void time(const perf::Action& before, const perf::Action& timed, const perf::Action& after) {
    c.timeCustom([&] { return pass(before, timed, after); });
  }
  void timeLaunch(const perf::Action& before, const perf::Action& timed) {
    c.timeCustomWithEnqueue([&] {
      return perf::Timing{pass(before, timed, [] {}), enqueueSeconds};
    });
  }
  double pass(const perf::Action& before, const perf::Action& timed, const perf::Action& after) {
    before();
    const double seconds = perf::secondsOf(timed);
    after();
    work.expectRun();
    return seconds;
  }

  perf::Case& c;
  Workload work;
  const perf::Stream stream{hipStreamNonBlocking};
  std::optional<perf::Graph> graph;
  std::vector<hipGraphNode_t> nodes;
  std::optional<perf::ExecutableGraph> executable;
  double enqueueSeconds = 0;
};

void timeDirect(TimedGraph& g) {
  g.timeLaunch([] {},
               [&] {
                 g.enqueueSeconds = perf::secondsOf([&] { g.work.enqueue(g.stream); });
                 HIPCHECK(hipStreamSynchronize(g.stream));
               });
}

void timeMaking(TimedGraph& g, const perf::Action& make) {
  g.time([&] { g.destroy(); }, make,
         [&] {
           g.instantiate();
           g.launchAndWait();
         });
}

void timeCapture(TimedGraph& g) {
  timeMaking(g, [&] { g.graph.emplace(g.stream, [&] { g.work.enqueue(g.stream); }); });
}

void timeBuild(TimedGraph& g) {
  timeMaking(g, [&] { g.build(); });
}

void timeInstantiate(TimedGraph& g) {
  g.time(
      [&] {
        g.destroy();
        g.build();
      },
      [&] { g.instantiate(); }, [&] { g.launchAndWait(); });
}

void timeUpload([[maybe_unused]] TimedGraph& g) {
#if HIPPERF_HAS_GRAPH_UPLOAD
  g.time([&] { g.rebuild(); },
         [&] {
           HIPCHECK_OR_SKIP(hipGraphUpload(*g.executable, g.stream));
           HIPCHECK(hipStreamSynchronize(g.stream));
         },
         [&] { g.launchAndWait(); });
#else
  throw perf::Skip("needs hipGraphUpload, which came with ROCm 5.5");
#endif
}

// Each sample is the first launch of a new graph, which has not been uploaded.
void timeFirstLaunch(TimedGraph& g) {
  g.timeLaunch([&] { g.rebuild(); }, [&] { g.launchAndWait(); });
}

// Makes a graph that has been launched once, even if the command line asks for no warm-up.
void makeWarm(TimedGraph& g) {
  g.rebuild();
  g.launchAndWait();
  g.work.expectRun();
}

void timeReplay(TimedGraph& g) {
  makeWarm(g);
  g.timeLaunch([] {}, [&] { g.launchAndWait(); });
}

// The updates give the kernels these two values in turn. They start with the value 1.
template <unsigned First, unsigned Second>
void timeUpdate(TimedGraph& g) {
  makeWarm(g);
  const unsigned values[] = {First, Second};
  const perf::Graph versions[2];
  for (const size_t version : {0, 1}) {
    g.work.setValues(values[version]);
    g.work.addTo(versions[version]);
  }
  size_t version = 1;
  g.time([&] { g.work.setValues(values[version ^= 1]); },
         [&] {
           hipGraphNode_t culprit = nullptr;
           hipGraphExecUpdateResult outcome{};
           HIPCHECK(hipGraphExecUpdate(*g.executable, versions[version], &culprit, &outcome));
         },
         [&] { g.launchAndWait(); });
}

void timeNodeUpdate(TimedGraph& g) {
  makeWarm(g);
  const size_t middle = g.work.nodes() / 2;
  unsigned value = 1;
  g.time([&] { g.work.setValue(middle, ++value); },
         [&] {
           const KernelLaunch launch = g.work.launchOf(middle);
           HIPCHECK(
               hipGraphExecKernelNodeSetParams(*g.executable, g.nodes[middle], &launch.parameters));
         },
         [&] { g.launchAndWait(); });
}

void timeDestroy(TimedGraph& g) {
  g.time(
      [&] {
        g.rebuild();
        g.launchAndWait();
      },
      [&] { g.destroy(); }, [] {});
}

bool always(const Family& /*family*/) { return true; }
bool onlyKernels(const Family& family) { return family.nodeKinds == std::vector{Node::kernel}; }
bool capturable(const Family& family) {
  return family.dependencies == chain && family.nodeKinds[0] != Node::allocate;
}

struct Step {
  const char* name;
  void (*time)(TimedGraph&);
  bool (*appliesTo)(const Family&);
  bool quick;
};

constexpr Step steps[] = {
    {"direct", timeDirect, always, true},
    {"capture", timeCapture, capturable, true},
    {"build", timeBuild, always, false},
    {"instantiate", timeInstantiate, always, true},
    {"upload", timeUpload, onlyKernels, false},
    {"first-launch", timeFirstLaunch, always, true},
    {"replay", timeReplay, always, true},
    {"update-all", timeUpdate<2, 3>, onlyKernels, true},
    {"update-none", timeUpdate<1, 1>, onlyKernels, false},
    {"update-node", timeNodeUpdate, onlyKernels, true},
    {"destroy", timeDestroy, always, false},
};

// --- After how many replays a graph pays ---

constexpr const char* breakEvenRule =
    "The set-up is capturing or else building the graph, and instantiating it. A graph pays once "
    "the set-up, the first launch and the replays take no longer than as many direct launches on "
    "one stream. ";

// `firstSeconds` is the time of the set-up and the first launch together.
perf::Advice::Cell replaysToPay(double firstSeconds, const perf::Result& direct,
                                const perf::Result& replay) {
  const double savedSeconds = direct.seconds.median - replay.seconds.median;
  const double replays =
      std::max(0.0, std::ceil((firstSeconds - direct.seconds.median) / savedSeconds));
  return perf::effectOf(replay, direct, perf::format("%.0f", replays), "never");
}

void addRow(perf::Advice& advice, const Family& family, size_t nodes,
            const std::vector<perf::Contender>& measured) {
  const perf::Result* made = perf::findWay(measured, capturable(family) ? "capture" : "build");
  const perf::Result* instantiated = perf::findWay(measured, "instantiate");
  const perf::Result* first = perf::findWay(measured, "first-launch");
  const perf::Result* direct = perf::findWay(measured, "direct");
  const perf::Result* replay = perf::findWay(measured, "replay");
  if (made && instantiated && first && direct && replay) {
    const double setUpSeconds = made->seconds.median + instantiated->seconds.median;
    advice.rows.push_back(
        {family.shape, family.kind, std::to_string(nodes),
         perf::formatSeconds(direct->seconds.median), perf::formatSeconds(setUpSeconds),
         perf::formatSeconds(first->seconds.median), perf::formatSeconds(replay->seconds.median),
         replaysToPay(setUpSeconds + first->seconds.median, *direct, *replay)});
  }
}

void declare(perf::Suite& suite) {
  const Family families[] = {
      {"chain", chain, "kernel", {Node::kernel}, {10, 300, 3000}},
      {"fan", fan, "kernel", {Node::kernel}, {10, 300, 3000}},
      {"layers", layers, "kernel", {Node::kernel}, {10, 300, 3000}},
      {"chain", chain, "copy", {Node::copy}, {10, 300}},
      {"chain", chain, "memset", {Node::memset}, {10, 300}},
      {"chain", chain, "allocation", {Node::allocate, Node::kernel, Node::free}, {12, 300}},
      {"chain", chain, "mixed", {Node::upload, Node::kernel, Node::memset}, {12, 300}},
      // For a graph this small, a runtime may spend more on its branches than they save.
      {"fan", fan, "kernel", {Node::kernel}, {4, 17}},
      {"branches", branches, "kernel", {Node::kernel}, {5, 8, 17}},
  };
  perf::Advice advice{
      "After how many replays does a graph pay?",
      std::string(breakEvenRule) + perf::clearLeadRule,
      {"shape", "kind", "nodes", "direct", "set-up", "first-launch", "replay", "replays-to-pay"}};
  for (const Family& family : families) {
    for (const size_t nodes : family.nodeCounts) {
      std::vector<perf::Contender> measured;
      for (const Step& step : steps) {
        const perf::Name name{"graph", perf::axis("shape", family.shape),
                              perf::axis("kind", family.kind), perf::axis("step", step.name),
                              perf::axis("nodes", nodes)};
        if (!step.appliesTo(family)) {
          continue;
        }
        const bool quick =
            (step.quick && &family == families && nodes == 300) ||
            (step.time == timeReplay && family.dependencies == branches && nodes == 8);
        if (const auto result = suite.run(name.quickIf(quick), [&](perf::Case& c) {
              TimedGraph graph(c, family, nodes);
              step.time(graph);
            })) {
          measured.push_back({step.name, *result});
        }
      }
      addRow(advice, family, nodes, measured);
    }
  }
  suite.advise(advice);
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite(declare);
}
