#include "perf/detail/parallel.h"

#include <sched.h>

#include <algorithm>
#include <future>
#include <vector>

namespace perf {

size_t usableCpus() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

std::thread startThread(std::function<void()> work) {
  try {
    return std::thread(std::move(work));
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "cannot start a thread");
  }
}

void inParallel(size_t count, const std::function<void(size_t, size_t)>& work) {
  constexpr size_t leastPerThread = 1 << 21;
  constexpr size_t mostThreads = 8;
  const size_t threads =
      std::clamp<size_t>(count / leastPerThread, 1, std::min(mostThreads, usableCpus()));
  std::vector<std::future<void>> others;
  for (size_t thread = 1; thread < threads; ++thread) {
    // If no thread can be started, `deferred` makes get() do this part on the calling thread.
    others.push_back(std::async(std::launch::async | std::launch::deferred, work,
                                count * thread / threads, count * (thread + 1) / threads));
  }
  work(0, count / threads);
  for (std::future<void>& other : others) {
    other.get();
  }
}

}  // namespace perf
