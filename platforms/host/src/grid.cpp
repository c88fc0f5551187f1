// A block's threads run one after another on the caller's stack. A thread that meets a barrier
// keeps its stack and waits in a queue, and the remaining threads go on on a new one. So a kernel
// without barriers never switches stacks.
#include "grid.h"

#include <ucontext.h>

#include <deque>
#include <memory>
#include <utility>
#include <vector>

namespace hiphost {
namespace {

struct Fiber {
  ucontext_t context;
  char stack[128 << 10];
};

std::vector<std::unique_ptr<Fiber>> fibers;
size_t fibersInUse = 0;
std::deque<ucontext_t*> waiting;
const BlockRunner* currentRunner = nullptr;

ucontext_t* takeLongestWaiting() {
  ucontext_t* context = waiting.front();
  waiting.pop_front();
  return context;
}

void fiberMain() {
  (*currentRunner)();
  setcontext(takeLongestWaiting());
}

ucontext_t* newFiber() {
  // The stacks of all remaining threads are allocated at the block's first barrier. That still runs
  // on the caller's stack, and an exception from `new` could not leave a fiber.
  while (fibers.size() < fibersInUse + static_cast<size_t>(endOfThreads - nextThread)) {
    fibers.emplace_back(new Fiber);  // make_unique would touch the whole stack
    getcontext(&fibers.back()->context);
  }
  Fiber& fiber = *fibers[fibersInUse++];
  fiber.context.uc_stack = {fiber.stack, 0, sizeof fiber.stack};
  makecontext(&fiber.context, fiberMain, 0);
  return &fiber.context;
}

void giveWayTo(ucontext_t* next) {
  ucontext_t self{};
  waiting.push_back(&self);
  swapcontext(&self, next);
}

std::vector<dim3> indicesWithin(dim3 block) {
  std::vector<dim3> indices(size_t{block.x} * block.y * block.z);
  for (unsigned i = 0; i < indices.size(); ++i) {
    indices[i] = {i % block.x, i / block.x % block.y, i / block.x / block.y};
  }
  return indices;
}

void runBlock(const std::vector<dim3>& threads, bool losesAThread) {
  nextThread = threads.data() + (losesAThread ? 1 : 0);
  endOfThreads = threads.data() + threads.size();
  fibersInUse = 0;
  (*currentRunner)();
  while (!waiting.empty()) {
    giveWayTo(takeLongestWaiting());
  }
}

}  // namespace

void runGrid(dim3 grid, dim3 block, const BlockRunner& runner, bool losesAThread) {
  const std::vector<dim3> threads = indicesWithin(block);
  gridDim = grid;
  blockDim = block;
  currentRunner = &runner;
  for (blockIdx.z = 0; blockIdx.z < grid.z; ++blockIdx.z) {
    for (blockIdx.y = 0; blockIdx.y < grid.y; ++blockIdx.y) {
      for (blockIdx.x = 0; blockIdx.x < grid.x; ++blockIdx.x) {
        runBlock(threads, std::exchange(losesAThread, false));
      }
    }
  }
  currentRunner = nullptr;
}

}  // namespace hiphost

void __syncthreads() {
  using namespace hiphost;
  const dim3 self = threadIdx;
  if (nextThread != endOfThreads) {
    giveWayTo(newFiber());
  } else if (!waiting.empty()) {
    giveWayTo(takeLongestWaiting());
  }
  threadIdx = self;
}
