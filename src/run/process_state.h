// What the programs in one process have in common. Each has its own copy of the harness, so an
// ordinary global would not do (run/server.h).
#pragma once

#include <atomic>
#include <cstdint>

namespace perf {

struct ProcessState {
  std::atomic<uint64_t> driverCalls = 0;
  // An earlier program has seen the GPU without load. From then on the load is that program's own.
  bool sawIdleGpu = false;
  void* topology = nullptr;                    // hwloc takes some milliseconds to read this
  const char* programPath = "/proc/self/exe";  // of the program that is running now
};

}  // namespace perf

// The modules export this pointer, and the server sets it. If ProcessState ever changes, give the
// pointer another name, here and in cmake/Benchmarks.cmake.
extern "C" perf::ProcessState* hipperfProcessState;
