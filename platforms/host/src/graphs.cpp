// The calls that capture or build a graph.
#include "graphs.h"

#include <algorithm>

#include "box.h"
#include "call.h"
#include "launches.h"

using namespace hiphost;

namespace {

Handles<Graph> graphs("graph");
Handles<GraphNode> graphNodes("graph node");

// Returns the work that `enqueue` adds to a stream, without running it. A node is thus checked, and
// spoilt by a fault, in the same way as the call that does the same on a stream.
Work workOf(const std::function<void(hipStream_t)>& enqueue) {
  const auto discard = [](Stream* stream) {
    stream->captured.reset();
    destroyStream(stream);
  };
  const std::unique_ptr<Stream, decltype(discard)> stream(createStream(hipStreamNonBlocking, 0),
                                                          discard);
  const std::vector<Work>& captured = stream->captured.emplace();
  enqueue(stream.get());
  return captured.empty() ? [] {} : captured.front();
}

size_t indexIn(const Graph& graph, hipGraphNode_t handle) {
  const GraphNode& node = *graphNodes.find(handle);
  require(node.graph == &graph);
  return node.index;
}

GraphNode* appendNode(Graph& graph, std::optional<hipGraphNodeType> type, Work work,
                      std::set<size_t> after) {
  return graph.nodes.emplace_back(
      graphNodes.add({&graph, graph.nodes.size(), type, std::move(work), std::move(after)}));
}

void addNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
             hipGraphNodeType type, Work work) {
  require(node != nullptr && (after != nullptr || count == 0));
  std::set<size_t> indices;
  for (size_t i = 0; i < count; ++i) {
    require(indices.insert(indexIn(findGraph(graph), after[i])).second);
  }
  *node = appendNode(findGraph(graph), type, std::move(work), std::move(indices));
}

}  // namespace

Graph& hiphost::findGraph(hipGraph_t handle) { return *graphs.find(handle); }

GraphNode& hiphost::findKernelNode(hipGraphNode_t handle) {
  GraphNode& node = *graphNodes.find(handle);
  require(node.type.value_or(hipGraphNodeTypeKernel) == hipGraphNodeTypeKernel);
  return node;
}

Work hiphost::kernelWork(const hipKernelNodeParams* launch) {
  require(launch != nullptr);
  return workOf([&](hipStream_t stream) { enqueueKernel(*launch, stream); });
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode /*mode*/) {
  return call(__func__, [&] {
    require(stream != nullptr && !findStream(stream).captured, hipErrorIllegalState);
    findStream(stream).captured.emplace();
  });
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  return call(__func__, [&] {
    auto captured = std::exchange(findStream(stream).captured, std::nullopt);
    require(captured.has_value(), hipErrorIllegalState);
    require(graph != nullptr);
    *graph = graphs.add({});
    std::set<size_t> previous;
    for (Work& work : *captured) {
      previous = {appendNode(**graph, std::nullopt, std::move(work), previous)->index};
    }
  });
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return call(__func__, [&] {
    answer(status) =
        findStream(stream).captured ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
  });
}

hipError_t hipGraphCreate(hipGraph_t* graph, unsigned flags) {
  return call(__func__, [&] {
    require(graph != nullptr && flags == 0);
    *graph = graphs.add({});
  });
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  return call(__func__, [&] {
    for (const GraphNode* node : findGraph(graph).nodes) {
      graphNodes.remove(node);
    }
    graphs.remove(graph);
  });
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t* node, hipGraph_t graph,
                                 const hipGraphNode_t* after, size_t count,
                                 const hipKernelNodeParams* launch) {
  return call(__func__, [&] {
    addNode(node, graph, after, count, hipGraphNodeTypeKernel, kernelWork(launch));
  });
}

hipError_t hipGraphAddMemcpyNode1D(hipGraphNode_t* node, hipGraph_t graph,
                                   const hipGraphNode_t* after, size_t count, void* dst,
                                   const void* src, size_t bytes, hipMemcpyKind kind) {
  return call(__func__, [&] {
    addNode(node, graph, after, count, hipGraphNodeTypeMemcpy,
            workOf([&](hipStream_t stream) { enqueueLinearCopy(dst, src, bytes, kind, stream); }));
  });
}

hipError_t hipGraphAddMemsetNode(hipGraphNode_t* node, hipGraph_t graph,
                                 const hipGraphNode_t* after, size_t count,
                                 const hipMemsetParams* fill) {
  return call(__func__, [&] {
    require(fill != nullptr);
    addNode(node, graph, after, count, hipGraphNodeTypeMemset,
            workOf([&](hipStream_t stream) { enqueueMemset(*fill, stream); }));
  });
}

hipError_t hipGraphAddHostNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after,
                               size_t count, const hipHostNodeParams* function) {
  return call(__func__, [&] {
    require(function != nullptr && function->fn != nullptr);
    addNode(node, graph, after, count, hipGraphNodeTypeHost,
            [copy = *function] { copy.fn(copy.userData); });
  });
}

hipError_t hipGraphAddEmptyNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after,
                                size_t count) {
  return call(__func__, [&] { addNode(node, graph, after, count, hipGraphNodeTypeEmpty, [] {}); });
}

// The block lives as long as any copy of the node's work, so a launch allocates nothing.
hipError_t hipGraphAddMemAllocNode(hipGraphNode_t* node, hipGraph_t graph,
                                   const hipGraphNode_t* after, size_t count,
                                   hipMemAllocNodeParams* block) {
  return call(__func__, [&] {
    require(block != nullptr && block->bytesize > 0);
    const std::shared_ptr<void> data(allocate(block->bytesize, Space::device),
                                     [](void* own) { release(own, Space::device); });
    addNode(node, graph, after, count, hipGraphNodeTypeMemAlloc, [data] {});
    block->dptr = data.get();
  });
}

hipError_t hipGraphAddMemFreeNode(hipGraphNode_t* node, hipGraph_t graph,
                                  const hipGraphNode_t* after, size_t count, void* data) {
  return call(__func__, [&] {
    require(findAllocation(data) != nullptr);
    addNode(node, graph, after, count, hipGraphNodeTypeMemFree, [] {});
  });
}

hipError_t hipGraphAddDependencies(hipGraph_t graph, const hipGraphNode_t* from,
                                   const hipGraphNode_t* to, size_t count) {
  return call(__func__, [&] {
    const Graph& found = findGraph(graph);
    require(count == 0 || (from != nullptr && to != nullptr));
    for (size_t i = 0; i < count; ++i) {
      std::set<size_t>& after = found.nodes[indexIn(found, to[i])]->after;
      require(from[i] != to[i] && after.insert(indexIn(found, from[i])).second);
    }
  });
}

hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t* nodes, size_t* count) {
  return call(__func__, [&] {
    const std::vector<GraphNode*>& all = findGraph(graph).nodes;
    if (nodes == nullptr) {
      answer(count) = all.size();
    } else {
      std::fill_n(nodes, answer(count), nullptr);
      *count = std::min(*count, all.size());
      std::copy_n(all.begin(), *count, nodes);
    }
  });
}

hipError_t hipGraphKernelNodeSetParams(hipGraphNode_t node, const hipKernelNodeParams* launch) {
  return call(__func__, [&] { findKernelNode(node).work = kernelWork(launch); });
}
