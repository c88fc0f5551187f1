#include "perf/team.h"

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "perf/check.h"
#include "perf/detail/parallel.h"
#include "perf/options.h"

namespace perf {

class Team::Helper {
 public:
  Helper() : thread_(startThread([this] { serve(); })) {}

  ~Helper() {
    wake([&] { quit_ = true; });
    thread_.join();
  }

  void start(const std::function<void(size_t)>& work, size_t member) {
    wake([&] {
      member_ = member;
      work_ = &work;
    });
  }

  // Waits for the helper's work, and returns its exception if it threw. It polls, because sleeping
  // and being woken would add tens of microseconds to what is measured.
  std::exception_ptr finish() {
    while (work_ != nullptr) {
      std::this_thread::yield();
    }
    return std::exchange(error_, nullptr);
  }

 private:
  template <typename Change>
  void wake(Change change) {
    {
      const std::lock_guard lock(mutex_);
      change();
    }
    changed_.notify_one();
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, [&] { return quit_ || work_ != nullptr; }), !quit_) {
      try {
        (*work_)(member_);
      } catch (...) {
        error_ = std::current_exception();
      }
      work_ = nullptr;
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<const std::function<void(size_t)>*> work_ = nullptr;
  size_t member_ = 0;
  bool quit_ = false;
  std::exception_ptr error_;
  std::thread thread_;
};

Team::Team(size_t members) : members_(members), helpers_(std::make_unique<Helper[]>(members - 1)) {
  run([](size_t) { HIPCHECK(hipSetDevice(options().device)); });
}

Team::~Team() = default;

void Team::run(const std::function<void(size_t)>& work) {
  for (size_t member = 1; member < members_; ++member) {
    helpers_[member - 1].start(work, member);
  }
  std::exception_ptr error;
  try {
    work(0);
  } catch (...) {
    error = std::current_exception();
  }
  for (size_t member = 1; member < members_; ++member) {
    const std::exception_ptr helperError = helpers_[member - 1].finish();
    error = error ? error : helperError;
  }
  if (error) {
    std::rethrow_exception(error);
  }
}

}  // namespace perf
