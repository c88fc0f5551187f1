#pragma once

namespace perf {

// The base of a class that owns something, and so cannot be copied.
class NotCopied {
 public:
  NotCopied() = default;
  NotCopied(const NotCopied&) = delete;
  NotCopied& operator=(const NotCopied&) = delete;
};

}  // namespace perf
