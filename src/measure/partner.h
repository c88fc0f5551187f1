// Takes turns with the other process of a pair that `hipperf ab` started.
//
// Exactly one of the two has the turn. It hands the turn over by sending a message that says where
// it stands, and then sleeps until a message comes back. Both go through their cases in step, so
// while one is inside a case, the other is either in the same case or between cases.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_set>
#include <vector>

#include "perf/detail/not_copied.h"

namespace perf {

// The value is "socket,status,place": two file descriptors, and 0 or 1. Place 0 starts.
constexpr const char* partnerVariable = "HIPPERF_PARTNER";

// What one side tells the other after each slice.
struct SliceReport {
  double seconds = 0;     // the median time of the slice
  bool warmed = false;    // the slice began with an untimed pass
  bool enough = false;    // this side needs no further slice
  bool finishes = false;  // this slice was the last of both sides
  int cpu = -1;
};

// Only one Partner may exist at a time.
class Partner : NotCopied {
 public:
  enum class Meeting { alone, tooLarge, takeFirstSlice, takeSecondSlice };

  // Returns null unless this process is one of a pair.
  static Partner* current();

  // Reads HIPPERF_PARTNER, and waits until the other process has started or ended. Without that
  // variable it does nothing, and current() stays null.
  Partner();
  // Lets the other process finish its cases, so that this one's exit cannot disturb them.
  ~Partner();

  // `makeRoom` frees the memory that this process keeps between cases.
  void plan(const std::vector<std::string>& selectedCases, std::function<void()> makeRoom);

  // Returns when this process may run the body of the case.
  void arrive(const std::string& caseName);
  // Lets the other process end its case and free its memory. Returns false if it had gone already.
  bool askForRoom();
  // Waits until the other process is ready to take samples of this case, or will take none.
  Meeting meet();
  // Hands over after a slice. Returns false if the other process has left the case.
  bool exchange(const SliceReport& own);
  // Says whether the case has started threads of its own, which might go on out of turn.
  bool caseHasThreads() const;
  const SliceReport& report() const { return other_.slice; }

 private:
  enum class Stage : int32_t { opening, arriving, needsRoom, ready, sampling, finished };
  // Two builds exchange this. If it ever changes, the variable must get another name.
  struct Message {
    Stage stage = Stage::finished;
    uint64_t caseHash = 0;
    SliceReport slice;
  };

  void send(Stage stage, const SliceReport& slice = {});
  void receive();
  void handOver(Stage stage, const SliceReport& slice = {});
  bool otherIs(Stage stage) const { return other_.stage == stage && other_.caseHash == caseHash_; }

  int socket_ = -1;
  int place_ = 0;
  volatile char* status_ = nullptr;
  bool hasTurn_ = true;
  Message other_;
  uint64_t caseHash_ = 0;
  size_t threadsBeforeCase_ = 0;
  bool lackedRoom_ = false;
  std::unordered_set<uint64_t> laterCases_;
  std::function<void()> makeRoom_;
};

}  // namespace perf
