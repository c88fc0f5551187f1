// Measures the latency of one load, with a single thread that follows pointers in a scattered
// order.
#pragma once

#include "perf/perf.h"

namespace bandwidth {

// Nodes are aligned so that no two share a cache line.
struct alignas(128) Node {
  const Node* next;
};

struct Cursor {
  const Node* node;
  size_t steps;
};

// A scattered order that visits every node once in a cycle. It is a linear congruential sequence of
// full period modulo the next power of two, which skips the values that are too large.
struct Order {
  explicit Order(size_t nodes) : nodes(nodes) {
    while (mask < nodes - 1) {
      mask = 2 * mask + 1;
    }
  }

  __host__ __device__ size_t after(size_t index) const {
    do {
      index = (index * 6364136223846793005 + 1442695040888963407) & mask;
    } while (index >= nodes);
    return index;
  }

  size_t nodes;
  size_t mask = 0;
};

static __global__ void linkNodes(Node* nodes, Order order, Cursor* cursor) {
  const size_t index = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < order.nodes) {
    nodes[index].next = nodes + order.after(index);
  }
  if (index == 0) {
    *cursor = {nodes, 0};
  }
}

// Each launch goes on where the last one stopped, so a large working set stays out of the cache.
template <typename Pointer>
__global__ void followPointers(Cursor* cursor, unsigned steps) {
  const Node* node = cursor->node;
  for (unsigned step = 0; step < steps; ++step) {
    node = static_cast<Pointer>(node)->next;
  }
  *cursor = {node, cursor->steps + steps};
}

inline Cursor read(const perf::Allocation& cursor) {
  Cursor value{};
  HIPCHECK(hipMemcpy(&value, cursor.data(), sizeof value, hipMemcpyDeviceToHost));
  return value;
}

inline void verify(const Cursor& cursor, const Node* nodes, const Order& order, size_t steps) {
  size_t expected = 0;
  for (size_t step = 0; step < steps % order.nodes; ++step) {
    expected = order.after(expected);
  }
  if (cursor.steps != steps || cursor.node != nodes + expected) {
    perf::failVerification("the chase did not end at node %zu after %zu steps", expected, steps);
  }
}

inline void measureLatency(perf::Case& c, perf::Memory memory, size_t bytes) {
  const Order order(perf::divideRoundingUp(bytes, sizeof(Node)));
  const perf::Allocation nodes(memory, order.nodes * sizeof(Node));
  const perf::Allocation cursor(perf::Memory::device, sizeof(Cursor));
  const perf::Stream stream;
  HIP_LAUNCH(linkNodes, perf::divideRoundingUp(order.nodes, 256), 256, stream, nodes.data<Node>(),
             order, cursor.data<Cursor>());
  // Check that linkNodes has set the cursor, because a chase from an unset cursor would fault.
  verify(read(cursor), nodes.data<Node>(), order, 0);

  const bool onHost = perf::isHostMemory(memory);
  // A working set that fits the cache gets more steps, so that the warm-up loads all of it and the
  // misses at the start of each launch do not matter. The counts are prime, so that a launch ends
  // at another node than it started from.
  const bool fitsCache = !onHost && bytes <= perf::device().cacheBytes;
  const unsigned steps = perf::smokeOr(11, fitsCache ? 65537 : 4099);
  // Volatile loads keep host memory out of the device's caches.
  const auto follow = onHost ? followPointers<const volatile Node*> : followPointers<const Node*>;
  size_t stepsTaken = 0;

  c.setTraffic({0, onHost ? perf::Path::link : perf::Path::deviceMemory, bytes});
  c.setBatch(1);
  c.setOperationsPerCall(steps);
  c.expect([] {}, [&] { verify(read(cursor), nodes.data<Node>(), order, stepsTaken); });
  c.timeOn(stream, [&] {
    HIP_LAUNCH(follow, 1, 1, stream, cursor.data<Cursor>(), steps);
    stepsTaken += steps;
  });
  c.addMetric("latency_ns", c.result().seconds.median * 1e9, "ns", perf::Better::lower);
}

}  // namespace bandwidth
