// The calls that instantiate, update and launch a graph.
#include <algorithm>

#include "call.h"
#include "graphs.h"

namespace hiphost {

// A copy of a graph's nodes, and an order in which they can run.
struct Schedule {
  std::vector<GraphNode> nodes;
  std::vector<size_t> order;
};

struct ExecutableGraph {
  const Graph* source;
  // A queued launch shares the schedule, and a later update must not change what that launch runs.
  std::shared_ptr<Schedule> schedule;
};

}  // namespace hiphost

using namespace hiphost;

namespace {

Handles<ExecutableGraph> executables("executable graph");

// Of the nodes that are ready, the one that was added last runs first. A program that has left out
// a dependency then gets a wrong result, which the order of adding would hide.
std::vector<size_t> orderOf(const Graph& graph) {
  std::vector<std::vector<size_t>> followers(graph.nodes.size());
  std::vector<size_t> awaited;
  std::set<size_t> ready;
  for (const GraphNode* node : graph.nodes) {
    awaited.push_back(node->after.size());
    for (const size_t earlier : node->after) {
      followers[earlier].push_back(node->index);
    }
    if (node->after.empty()) {
      ready.insert(node->index);
    }
  }
  std::vector<size_t> order;
  while (!ready.empty()) {
    order.push_back(*ready.rbegin());
    ready.erase(order.back());
    for (const size_t follower : followers[order.back()]) {
      if (--awaited[follower] == 0) {
        ready.insert(follower);
      }
    }
  }
  require(order.size() == graph.nodes.size());  // Nodes in a cycle never become ready.
  return order;
}

std::shared_ptr<Schedule> scheduleOf(const Graph& graph) {
  auto schedule = std::make_shared<Schedule>();
  schedule->order = orderOf(graph);
  for (const GraphNode* node : graph.nodes) {
    schedule->nodes.push_back(*node);
  }
  return schedule;
}

void instantiate(hipGraphExec_t* executable, hipGraph_t graph) {
  require(executable != nullptr);
  *executable = executables.add({graph, scheduleOf(findGraph(graph))});
}

hipGraphExecUpdateResult compareShapes(const Schedule& schedule, const Graph& graph,
                                       hipGraphNode_t& differing) {
  differing = nullptr;
  if (schedule.nodes.size() != graph.nodes.size()) {
    return hipGraphExecUpdateErrorTopologyChanged;
  }
  for (GraphNode* node : graph.nodes) {
    const GraphNode& old = schedule.nodes[node->index];
    if (old.after != node->after || (old.type && node->type && old.type != node->type)) {
      differing = node;
      return old.after != node->after ? hipGraphExecUpdateErrorTopologyChanged
                                      : hipGraphExecUpdateErrorNodeTypeChanged;
    }
  }
  return hipGraphExecUpdateSuccess;
}

}  // namespace

hipError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph,
                               hipGraphNode_t* errorNode, char* log, size_t logBytes) {
  return call(__func__, [&] {
    if (errorNode != nullptr) {
      *errorNode = nullptr;
    }
    if (log != nullptr && logBytes > 0) {
      *log = '\0';
    }
    instantiate(executable, graph);
  });
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph,
                                        unsigned long long flags) {
  return call(__func__, [&] {
    require(flags <= hipGraphInstantiateFlagAutoFreeOnLaunch);
    instantiate(executable, graph);
  });
}

// There is nothing to upload, so this only checks the handles.
hipError_t hipGraphUpload(hipGraphExec_t executable, hipStream_t stream) {
  return call(__func__, [&] {
    executables.find(executable);
    findStream(stream);
  });
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  return call(__func__, [&] {
    enqueueDeviceWork(findStream(stream), [schedule = executables.find(executable)->schedule] {
      for (const size_t index : schedule->order) {
        schedule->nodes[index].work();
      }
    });
  });
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable) {
  return call(__func__, [&] { executables.remove(executable); });
}

hipError_t hipGraphExecUpdate(hipGraphExec_t executable, hipGraph_t graph,
                              hipGraphNode_t* errorNode, hipGraphExecUpdateResult* result) {
  return call(__func__, [&] {
    std::shared_ptr<Schedule>& schedule = executables.find(executable)->schedule;
    answer(result) = compareShapes(*schedule, findGraph(graph), answer(errorNode));
    require(*result == hipGraphExecUpdateSuccess, hipErrorGraphExecUpdateFailure);
    if (!damageOfThisCall().drop) {
      schedule = scheduleOf(findGraph(graph));
    }
  });
}

hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                           const hipKernelNodeParams* launch) {
  return call(__func__, [&] {
    ExecutableGraph& found = *executables.find(executable);
    const GraphNode& original = findKernelNode(node);
    require(original.graph == found.source && original.index < found.schedule->nodes.size());
    if (found.schedule.use_count() > 1) {
      found.schedule = std::make_shared<Schedule>(*found.schedule);
    }
    found.schedule->nodes[original.index].work = kernelWork(launch);
  });
}
