// The process in which the doctor checks one GPU of a node, and that process's line to its parent.
// Each GPU needs its own, because a binding to a NUMA node is permanent.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "perf/detail/not_copied.h"

namespace perf::doctor {

// With --burn, a child asks its parent before it starts each of these.
enum class Stage : char { burn = 'b', checks = 'c' };

// The child's end. It does nothing in a doctor that no other has started.
class ParentProcess {
 public:
  ParentProcess();
  bool exists() const { return socket_ >= 0; }
  void waitFor(Stage stage) const;
  void send(const std::string& resultText) const;

 private:
  int socket_ = -1;
};

// The parent's end.
class GpuProcess : NotCopied {
 public:
  struct Ending {
    int exitCode;            // A process that died of a signal has failed.
    std::string resultText;  // empty if it judged nothing
    std::string error;       // the last one that it printed
  };

  // Starts this program again. Its standard output is dropped, unless `isShown`. It has failed if
  // a wait for it takes `limitSeconds`.
  GpuProcess(std::vector<std::string> words, bool isShown, double limitSeconds);
  ~GpuProcess();

  // Waits until the child asks for a stage, and returns that. Returns nothing if it has gone on.
  std::optional<Stage> waitForRequest();
  // Grants the request, if there is one.
  void proceed();
  // Grants every request, and waits for the end.
  Ending finish();

 private:
  std::string receive(size_t mostBytes);

  double limitSeconds_;
  bool isStuck_ = false;
  pid_t process_ = -1;
  int socket_ = -1;
  int output_ = -1;
  std::optional<Stage> request_;
  std::string received_;
};

}  // namespace perf::doctor
