// Times what a call costs the host, for the event, stream and memory pool programs.
#pragma once

#include <algorithm>

#include "perf/perf.h"

namespace calls {

// The calls in one sample, for a call that only reads or sets a value. One such call is too short
// for the clock.
constexpr size_t shortCallBatch = 256;

struct Row {
  const char* api;
  const char* variant;
  void (*measure)(perf::Case&);
  bool quick = true;
};

inline perf::Name nameOf(const char* api, const char* variant = "") {
  return {perf::axis("api", api), perf::axis("variant", variant)};
}

template <size_t count>
void runAll(perf::Suite& suite, const Row (&rows)[count]) {
  for (const Row& row : rows) {
    suite.run(nameOf(row.api, row.variant).quickIf(row.quick), row.measure);
  }
}

inline void skipUnlessSupported(hipError_t (*ask)(int*, int), const char* feature) {
  int supported = 0;
  perf::checkHip(ask(&supported, perf::device().id),
                 perf::format("hipDeviceGetAttribute for %s", feature).c_str(), __FILE__, __LINE__);
  perf::skipUnless(supported != 0, std::string("needs ") + feature);
}

// Sets the check of a case that has nothing to poison after the warm-up.
inline void verifyAtEnd(perf::Case& c, perf::Action verify) {
  c.expect([] {}, std::move(verify));
}

// Times a call that leaves its result in `answer`. That is set to `wrong` after the warm-up, and
// must be `right` at the end.
template <typename Value>
void timeAnswer(perf::Case& c, Value& answer, const Value& wrong, const Value& right,
                const perf::Action& call) {
  c.expect([&] { answer = wrong; },
           [&] { perf::verifyThat(answer == right, "the call gave a wrong answer"); });
  c.setBatch(shortCallBatch);
  c.timeOnHost(call);
}

// Owns a batch of resources that are made and released again and again. `release` must not throw.
template <typename Handle>
class Batch : perf::NotCopied {
 public:
  Batch(size_t count, std::function<void(Handle*)> make, std::function<void(Handle)> release)
      : handles_(count), make_(std::move(make)), release_(std::move(release)) {}
  ~Batch() { release(); }

  void make() {
    for (; live_ < handles_.size(); ++live_) {
      make_(&handles_[live_]);
    }
  }

  void release() {
    while (live_ > 0) {
      release_(handles_[--live_]);
    }
  }

  const std::vector<Handle>& handles() const { return handles_; }

 private:
  std::vector<Handle> handles_;
  size_t live_ = 0;
  std::function<void(Handle*)> make_;
  std::function<void(Handle)> release_;
};

// Times the making of a batch's resources. `check` then tries each resource of the last batch.
template <typename Handle, typename Check>
void timeMaking(perf::Case& c, Batch<Handle>& batch, const Check& check) {
  const std::vector<Handle>& handles = batch.handles();
  verifyAtEnd(c, [&] {
    for (const Handle handle : handles) {
      perf::verifyThat(
          handle != Handle{} && std::count(handles.begin(), handles.end(), handle) == 1,
          "a new handle is null or was given out twice");
      check(handle);
    }
  });
  c.setOperationsPerCall(handles.size());
  c.timeCustom([&] {
    batch.release();
    return perf::secondsOf([&] { batch.make(); });
  });
}

// Times the release of a batch's resources. A released handle must not be used, so there is nothing
// to check, and the case is flagged `unverified`.
template <typename Handle>
void timeReleasing(perf::Case& c, Batch<Handle>& batch) {
  c.setOperationsPerCall(batch.handles().size());
  c.timeCustom([&] {
    batch.make();
    return perf::secondsOf([&] { batch.release(); });
  });
}

}  // namespace calls
