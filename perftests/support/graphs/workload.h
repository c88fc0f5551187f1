// The work of a graph's nodes. It can be launched on a stream or added to a graph, and it checks
// that every node ran.
#pragma once

#include "../pools/pool.h"

namespace graphs {

// The nodes of a workload take these kinds in turn. For example, {allocate, kernel, free} makes a
// third of them kernels.
enum class Node { kernel, copy, upload, memset, allocate, free };

// What one kernel node has done so far.
struct Tally {
  unsigned runs;
  unsigned sum;
};

// A kernel counts its run only if `earlier`, which it depends on, has run before it. It takes its
// value through `scratch` if it has one.
static __global__ void countRun(Tally* own, const Tally* earlier, unsigned value,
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

using Dependencies = std::vector<size_t> (*)(size_t node, size_t nodes);

class Workload : perf::NotCopied {
 public:
  // Only kernels alone may have a shape other than a chain. The case is told how to verify the
  // work.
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

  // Each kernel adds its value to its sum. These say which values the next runs must show, and that
  // one more run has been made. Graphs that are made later take these values too.
  void setValues(unsigned value) { std::fill(values_.begin(), values_.end(), value); }
  void setValue(size_t kernel, unsigned value) { values_[kernel] = value; }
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

  // Returns the kernel that each kernel checks on, or `groups_` for none. The choice varies, so
  // that a join does not always look at the same branch.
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

}  // namespace graphs
