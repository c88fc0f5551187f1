// Host threads: untimed work on large buffers is spread over several.
#pragma once

#include <cstddef>
#include <functional>
#include <thread>

namespace perf {

// The CPUs that this thread may run on.
size_t usableCpus();

// Calls work(begin, end) on ranges that together cover 0 to count, and returns when all are done.
// If several throw, the exception of the lowest range is the one passed on.
void inParallel(size_t count, const std::function<void(size_t, size_t)>& work);

// Unlike that of std::thread, its error says what could not be done.
std::thread startThread(std::function<void()> work);

}  // namespace perf
