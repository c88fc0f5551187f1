// Measures each step in the life of a graph, from its capture to its destruction, beside launching
// the same work directly. A figure is for the whole graph. It ends with the number of replays after
// which a graph pays.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include "../support/graphs/break_even.h"
#include "../support/graphs/workload.h"
#include "perf/graph.h"

namespace {

using graphs::Node;
using Indexes = std::vector<size_t>;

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

struct Family {
  const char* shape;
  graphs::Dependencies dependencies;
  const char* kind;
  std::vector<Node> nodeKinds;
  std::vector<size_t> nodeCounts;
};

// A graph through its life. Every pass of a case launches it once, if need be outside the time, so
// that the result of every timed call is verified.
struct Life {
  Life(perf::Case& c, const Family& family, size_t nodes)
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
  void renew() {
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
  graphs::Workload work;
  const perf::Stream stream{hipStreamNonBlocking};
  std::optional<perf::Graph> graph;
  std::vector<hipGraphNode_t> nodes;
  std::optional<perf::ExecutableGraph> executable;
  double enqueueSeconds = 0;
};

void timeDirect(Life& g) {
  g.timeLaunch([] {},
               [&] {
                 g.enqueueSeconds = perf::secondsOf([&] { g.work.enqueue(g.stream); });
                 HIPCHECK(hipStreamSynchronize(g.stream));
               });
}

void timeMaking(Life& g, const perf::Action& make) {
  g.time([&] { g.destroy(); }, make,
         [&] {
           g.instantiate();
           g.launchAndWait();
         });
}

void timeCapture(Life& g) {
  timeMaking(g, [&] { g.graph.emplace(g.stream, [&] { g.work.enqueue(g.stream); }); });
}

void timeBuild(Life& g) {
  timeMaking(g, [&] { g.build(); });
}

void timeInstantiate(Life& g) {
  g.time(
      [&] {
        g.destroy();
        g.build();
      },
      [&] { g.instantiate(); }, [&] { g.launchAndWait(); });
}

void timeUpload([[maybe_unused]] Life& g) {
#if HIPPERF_HAS_GRAPH_UPLOAD
  g.time([&] { g.renew(); },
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
void timeFirstLaunch(Life& g) {
  g.timeLaunch([&] { g.renew(); }, [&] { g.launchAndWait(); });
}

// Makes a graph that has been launched once, even if the command line asks for no warm-up.
void makeWarm(Life& g) {
  g.renew();
  g.launchAndWait();
  g.work.expectRun();
}

void timeReplay(Life& g) {
  makeWarm(g);
  g.timeLaunch([] {}, [&] { g.launchAndWait(); });
}

// The updates give the kernels these two values in turn. They start with the value 1.
template <unsigned First, unsigned Second>
void timeUpdate(Life& g) {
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

void timeNodeUpdate(Life& g) {
  makeWarm(g);
  const size_t middle = g.work.nodes() / 2;
  unsigned value = 1;
  g.time([&] { g.work.setValue(middle, ++value); },
         [&] {
           const graphs::KernelLaunch launch = g.work.launchOf(middle);
           HIPCHECK(
               hipGraphExecKernelNodeSetParams(*g.executable, g.nodes[middle], &launch.parameters));
         },
         [&] { g.launchAndWait(); });
}

void timeDestroy(Life& g) {
  g.time(
      [&] {
        g.renew();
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
  void (*time)(Life&);
  bool (*suits)(const Family&);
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

void addRow(perf::Advice& advice, const Family& family, size_t nodes,
            const std::vector<perf::Contender>& taken) {
  const perf::Result* made = perf::findWay(taken, capturable(family) ? "capture" : "build");
  const perf::Result* instantiated = perf::findWay(taken, "instantiate");
  const perf::Result* first = perf::findWay(taken, "first-launch");
  const perf::Result* direct = perf::findWay(taken, "direct");
  const perf::Result* replay = perf::findWay(taken, "replay");
  if (made && instantiated && first && direct && replay) {
    const double setUpSeconds = made->seconds.median + instantiated->seconds.median;
    advice.rows.push_back(
        {family.shape, family.kind, std::to_string(nodes),
         perf::formatSeconds(direct->seconds.median), perf::formatSeconds(setUpSeconds),
         perf::formatSeconds(first->seconds.median), perf::formatSeconds(replay->seconds.median),
         graphs::replaysToPay(setUpSeconds + first->seconds.median, *direct, *replay)});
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
  };
  perf::Advice advice{
      "After how many replays does a graph pay?",
      std::string(graphs::breakEvenRule) + perf::clearLeadRule,
      {"shape", "kind", "nodes", "direct", "set-up", "first-launch", "replay", "replays-to-pay"}};
  for (const Family& family : families) {
    for (const size_t nodes : family.nodeCounts) {
      std::vector<perf::Contender> taken;
      for (const Step& step : steps) {
        const perf::Name name{"graph", perf::axis("shape", family.shape),
                              perf::axis("kind", family.kind), perf::axis("step", step.name),
                              perf::axis("nodes", nodes)};
        if (!step.suits(family)) {
          continue;
        }
        const bool quick = step.quick && &family == families && nodes == 300;
        if (const auto result = suite.run(name.quickIf(quick), [&](perf::Case& c) {
              Life life(c, family, nodes);
              step.time(life);
            })) {
          taken.push_back({step.name, *result});
        }
      }
      addRow(advice, family, nodes, taken);
    }
  }
  suite.advise(advice);
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite(declare);
}
