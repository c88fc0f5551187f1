// A graph: its nodes, the work of each, and what each waits for.
#pragma once

#include <optional>
#include <set>

#include "queue.h"

namespace hiphost {

struct GraphNode {
  Graph* graph;
  size_t index;                          // in the graph's list of nodes
  std::optional<hipGraphNodeType> type;  // unknown for a captured node
  Work work;
  std::set<size_t> after;  // the indices of the nodes that this one waits for
};

struct Graph {
  std::vector<GraphNode*> nodes;
};

Graph& findGraph(hipGraph_t handle);
// Rejects a node that is known to be something other than a kernel.
GraphNode& findKernelNode(hipGraphNode_t handle);
// Checks the launch and copies its arguments.
Work kernelWork(const hipKernelNodeParams* launch);

}  // namespace hiphost
