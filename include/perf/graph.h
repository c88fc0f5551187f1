// Classes that own a HIP graph and its executable form.
#pragma once

#include "perf/case.h"
#include "perf/handles.h"

namespace perf {

class Graph : NotCopied {
 public:
  // Makes a graph without nodes.
  Graph() { HIPCHECK(hipGraphCreate(&graph_, 0)); }
  // Makes a graph of the work that `enqueue` adds to the stream. That work is captured, and does
  // not run.
  Graph(hipStream_t stream, const Action& enqueue) {
    HIPCHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
    try {
      enqueue();
    } catch (...) {
      // End the capture, because an open one would make this thread's later HIP calls fail.
      if (hipStreamEndCapture(stream, &graph_) == hipSuccess) {
        HIPCHECK_LATER(hipGraphDestroy(graph_));
      }
      throw;
    }
    HIPCHECK(hipStreamEndCapture(stream, &graph_));
  }
  ~Graph() { HIPCHECK_LATER(hipGraphDestroy(graph_)); }
  operator hipGraph_t() const { return graph_; }

 private:
  hipGraph_t graph_ = nullptr;
};

class ExecutableGraph : NotCopied {
 public:
  explicit ExecutableGraph(const Graph& graph) {
    HIPCHECK(hipGraphInstantiateWithFlags(&executable_, graph, 0));
  }
  ~ExecutableGraph() { HIPCHECK_LATER(hipGraphExecDestroy(executable_)); }
  operator hipGraphExec_t() const { return executable_; }

 private:
  hipGraphExec_t executable_ = nullptr;
};

}  // namespace perf
