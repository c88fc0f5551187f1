// Spreads untimed work on large buffers, such as filling and checking, over several host threads.
#pragma once

#include <cstddef>
#include <functional>
#include <thread>

namespace perf {

// Returns the number of CPUs that this thread may run on.
size_t usableCpus();

// Calls work(begin, end) on ranges that together cover 0 to count, and returns when all are done.
// If several throw, the exception of the lowest range is the one passed on.
void inParallel(size_t count, const std::function<void(size_t, size_t)>& work);

// Starts a thread. If that fails, the error says "cannot start a thread", which std::thread's own
// error does not.
std::thread startThread(std::function<void()> work);

}  // namespace perf
