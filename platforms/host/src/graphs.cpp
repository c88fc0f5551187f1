// Graphs, as the work captured from one stream.
#include "call.h"
#include "queue.h"

struct hiphost::Graph {
  std::vector<Work> nodes;
};

using namespace hiphost;

namespace {

Handles<Graph> graphs("graph");
Handles<Graph> executables("executable graph");

}  // namespace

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
    answer(graph) = graphs.add({std::move(*captured)});
  });
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph,
                                        unsigned long long flags) {
  return call(__func__, [&] {
    require(flags == 0);
    answer(executable) = executables.add(*graphs.find(graph));
  });
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  return call(__func__, [&] {
    enqueueDeviceWork(findStream(stream), [graph = executables.find(executable)] {
      for (const Work& node : graph->nodes) {
        node();
      }
    });
  });
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  return call(__func__, [&] { graphs.remove(graph); });
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable) {
  return call(__func__, [&] { executables.remove(executable); });
}
