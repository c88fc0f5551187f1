// Finds out which calls wait for a long kernel or copy on another stream, and which also hold up
// the launches of another thread. It also measures a copy beside a computing kernel, and stream
// priority. It ends with the matrix of what waits.
//
// A `stall` case has one of two figures. `caller` times the call, and shows whether the long work
// stalls it. `other-thread` times launches from another thread, and shows whether the call stalls
// everyone else. The matrix sets each figure against that of the same case on an idle GPU.

/* HIT_START
 * BUILD: %t %s DEPENDS built_module
 * TEST: %t
 * HIT_END
 */

#include <algorithm>
#include <atomic>
#include <optional>

#include "../support/built_module.h"
#include "../support/calls/baton.h"
#include "../support/calls/hold.h"
#include "../support/copy_with_compute.h"
#include "../support/pool.h"
#include "perf/team.h"

namespace {

using overlap::Compute;
using overlap::Transfer;
using perf::Advice;
using perf::Memory;

// --- The calls ---

// A call that is made while the long work runs. prepare() comes before that work starts, and make()
// returns when the call's own work is complete. A call has at most one stream, because ROCm lets
// streams share a queue once there are more than four.
class Call : perf::NotCopied {
 public:
  virtual ~Call() = default;
  virtual void prepare() {}
  virtual void make() = 0;
};

// Returns the bytes that a call allocates, copies or sets. A runtime would serve a smaller block
// from memory that it already has.
size_t callBytes() { return perf::smokeOr(4_KiB, perf::gpuOrCpu(2_MiB, 4_KiB)); }

// One thing that can be acquired and released, with a test of whether it can be used.
struct Resource {
  std::function<void(void**)> acquire;
  std::function<void(void*)> release;
  std::function<void(void*)> check;
};

// The call that acquires a resource, or the one that releases it.
class ResourceCall : public Call {
 public:
  ResourceCall(perf::Case& c, const Resource& resource, bool releases)
      : held_(1, resource.acquire, resource.release), releases_(releases) {
    // A release leaves nothing to check.
    if (!releases) {
      calls::verifyAtEnd(c, [this, check = resource.check] { check(held_.handles()[0]); });
    }
  }

  void prepare() override { releases_ ? held_.make() : held_.release(); }
  void make() override { releases_ ? held_.release() : held_.make(); }

 private:
  calls::Batch<void*> held_;
  bool releases_;
};

void checkWritable(Memory memory, void* data) {
  const perf::Content zeros{};
  const perf::Region region(memory, data, callBytes(), 0, 0);
  region.poison(zeros);
  HIPCHECK(hipMemsetAsync(data, 0, callBytes(), nullptr));
  HIPCHECK(hipStreamSynchronize(nullptr));
  region.check(zeros);
}

Resource deviceMemory() {
  return {[](void** data) { HIPCHECK(hipMalloc(data, callBytes())); },
          [](void* data) { HIPCHECK_LATER(hipFree(data)); },
          [](void* data) { checkWritable(Memory::device, data); }};
}

Resource poolMemory() {
  const auto pool = std::make_shared<pools::Pool>();
  return {[pool](void** data) {
            HIPCHECK(hipMallocFromPoolAsync(data, callBytes(), *pool, pool->stream()));
            HIPCHECK_LATER(hipStreamSynchronize(pool->stream()));
          },
          [pool](void* data) {
            HIPCHECK_LATER(hipFreeAsync(data, pool->stream()));
            HIPCHECK_LATER(hipStreamSynchronize(pool->stream()));
          },
          deviceMemory().check};
}

Resource pinnedMemory() {
  return {[](void** data) { HIPCHECK(hipHostMalloc(data, callBytes(), hipHostMallocDefault)); },
          [](void* data) { HIPCHECK_LATER(hipHostFree(data)); },
          [](void* data) { checkWritable(Memory::pinned, data); }};
}

Resource registeredMemory() {
  const auto pageable = std::make_shared<perf::Allocation>(Memory::pageable, callBytes());
  return {[pageable](void** data) {
            HIPCHECK(hipHostRegister(pageable->data(), callBytes(), hipHostRegisterDefault));
            *data = pageable->data();
          },
          [pageable](void* data) { HIPCHECK_LATER(hipHostUnregister(data)); },
          [](void* data) {
            void* onDevice = nullptr;
            HIPCHECK(hipHostGetDevicePointer(&onDevice, data, 0));
            perf::verifyThat(onDevice != nullptr, "the device has no address for the memory");
          }};
}

Resource module() {
  return {[path = modules::builtModulePath("../module/")](void** handle) {
            hipModule_t loaded = nullptr;
            HIPCHECK(hipModuleLoad(&loaded, path.c_str()));
            *handle = loaded;
          },
          [](void* handle) { HIPCHECK_LATER(hipModuleUnload(static_cast<hipModule_t>(handle))); },
          [](void* handle) {
            hipFunction_t kernel = nullptr;
            HIPCHECK(hipModuleGetFunction(&kernel, static_cast<hipModule_t>(handle), "kernel00"));
            perf::verifyThat(kernel != nullptr, "the module lacks its first kernel");
          }};
}

// A copy between the host and the device. The case checks it, but does not count its bytes.
template <Memory From, Memory To>
class Copy : public Call {
 public:
  explicit Copy(perf::Case& c) : transfer_(c, From, To, callBytes()) {}

  void make() override {
    transfer_.enqueue(stream_);
    HIPCHECK(hipStreamSynchronize(stream_));
  }

 private:
  const Transfer transfer_;
  const perf::Stream stream_{hipStreamNonBlocking};
};

class Memset : public Call {
 public:
  explicit Memset(perf::Case& c) {
    c.expectFill(dst_, perf::Content::repeating(uint8_t{7}));
    c.setTraffic({});
  }

  void make() override {
    HIPCHECK(hipMemsetAsync(dst_.data(), 7, dst_.bytes(), stream_));
    HIPCHECK(hipStreamSynchronize(stream_));
  }

 private:
  const perf::Buffer dst_{Memory::device, callBytes()};
  const perf::Stream stream_{hipStreamNonBlocking};
};

class Launch : public Call {
 public:
  explicit Launch(perf::Case& c) : baton_(c) {}

  void make() override {
    baton_.pass(stream_);
    HIPCHECK(hipStreamSynchronize(stream_));
  }

 private:
  calls::Baton baton_;
  const perf::Stream stream_{hipStreamNonBlocking};
};

template <Resource (*Describe)(), bool Releases>
std::unique_ptr<Call> resourceCall(perf::Case& c) {
  return std::make_unique<ResourceCall>(c, Describe(), Releases);
}
template <typename Kind>
std::unique_ptr<Call> plainCall(perf::Case& c) {
  return std::make_unique<Kind>(c);
}

struct CallRow {
  const char* name;
  std::unique_ptr<Call> (*setUp)(perf::Case&);
  bool quick = false;
};

constexpr CallRow callRows[] = {
    {"kernel", plainCall<Launch>},
    {"hipMalloc", resourceCall<deviceMemory, false>, true},
    {"hipFree", resourceCall<deviceMemory, true>, true},
    {"hipMallocFromPoolAsync", resourceCall<poolMemory, false>},
    {"hipFreeAsync", resourceCall<poolMemory, true>},
    {"hipHostMalloc", resourceCall<pinnedMemory, false>},
    {"hipHostFree", resourceCall<pinnedMemory, true>},
    {"hipHostRegister", resourceCall<registeredMemory, false>},
    {"hipHostUnregister", resourceCall<registeredMemory, true>},
    {"hipModuleLoad", resourceCall<module, false>},
    {"hipModuleUnload", resourceCall<module, true>},
    {"pageable-H2D", plainCall<Copy<Memory::pageable, Memory::device>>},
    {"pageable-D2H", plainCall<Copy<Memory::device, Memory::pageable>>},
    {"pinned-H2D", plainCall<Copy<Memory::pinned, Memory::device>>},
    {"pinned-D2H", plainCall<Copy<Memory::device, Memory::pinned>>},
    {"hipMemsetAsync", plainCall<Memset>},
};

// --- Which calls wait for long work ---

enum Beside { nothing, longKernel, longUpload, longDownload, besideCount };
constexpr const char* besideNames[besideCount] = {"idle", "kernel", "H2D", "D2H"};

// Work of about 10 ms on a non-blocking stream: a kernel of one thread, or a pinned copy. The
// metric `long_work_ms` gives its real length.
class LongWork {
 public:
  LongWork(perf::Case& c, Beside kind) {
    const size_t bytes = perf::smokeOr(4_KiB, perf::gpuOrCpu(512_MiB, 256_KiB));
    if (kind == longKernel) {
      hold_.emplace(perf::gpuOrCpu(10e-3, 1e-3));
      calls::verifyAtEnd(c, [this] { hold_->verify(); });
    } else if (kind == longUpload) {
      copy_.emplace(c, Memory::pinned, Memory::device, bytes);
    } else if (kind == longDownload) {
      copy_.emplace(c, Memory::device, Memory::pinned, bytes);
    }
  }

  void start() {
    HIPCHECK(hipEventRecord(start_, stream_));
    if (hold_) {
      hold_->launch(stream_);
    } else if (copy_) {
      copy_->enqueue(stream_);
    }
    HIPCHECK(hipEventRecord(stop_, stream_));
  }

  void finish() {
    HIPCHECK(hipStreamSynchronize(stream_));
    seconds_.push_back(perf::checkedDuration(perf::elapsedSeconds(start_, stop_)));
  }

  double medianSeconds() {
    std::sort(seconds_.begin(), seconds_.end());
    return seconds_[seconds_.size() / 2];
  }

 private:
  const perf::Stream stream_{hipStreamNonBlocking};
  const perf::Event start_;
  const perf::Event stop_;
  std::optional<calls::Hold> hold_;
  std::optional<Transfer> copy_;
  std::vector<double> seconds_;
};

void timeCaller(perf::Case& c, Call& call, LongWork& work) {
  c.timeCustom([&] {
    call.prepare();
    work.start();
    const double seconds = perf::secondsOf([&] { call.make(); });
    work.finish();
    return seconds;
  });
}

// Another thread launches a small kernel and waits for it, again and again. The figure is its
// longest round trip, up to the first that begins after the call has returned.
void timeOtherThread(perf::Case& c, Call& call, LongWork& work) {
  Launch roundTrip(c);
  perf::Team team(2);
  c.timeCustom([&] {
    call.prepare();
    std::atomic<bool> watching = false;
    std::atomic<bool> returned = false;
    double longestSeconds = 0;
    const auto watch = [&] {
      watching = true;
      for (bool last = false; !last; std::this_thread::yield()) {
        last = returned;
        longestSeconds = std::max(longestSeconds, perf::secondsOf([&] { roundTrip.make(); }));
      }
    };
    const auto makeCall = [&] {
      while (!watching) {
        std::this_thread::yield();
      }
      try {
        work.start();
        call.make();
      } catch (...) {
        returned = true;
        throw;
      }
      returned = true;
    };
    team.run([&](size_t member) { member == 0 ? makeCall() : watch(); });
    work.finish();
    return longestSeconds;
  });
}

struct Role {
  const char* name;
  void (*time)(perf::Case&, Call&, LongWork&);
};

constexpr Role roles[] = {{"caller", timeCaller}, {"other-thread", timeOtherThread}};

void measureStall(perf::Case& c, const CallRow& row, const Role& role, Beside beside) {
  const std::unique_ptr<Call> call = row.setUp(c);
  LongWork work(c, beside);
  c.setCounts({1, 7});
  c.setPoisonTwice();
  role.time(c, *call, work);
  if (beside != nothing) {
    c.addMetric("long_work_ms", work.medianSeconds() * 1e3, "ms");
  }
}

constexpr const char* matrixRule =
    "Each time is set against the same time on an idle GPU. It `waits` if it grew by over half of "
    "the long work's time, and `runs` if it grew by under a fifth. It is `unclear` between those, "
    "and if the long work was too short to show a wait.";

// Returns a cell of the matrix. `idle` and `busy` are one case without and with the long work.
Advice::Cell verdict(const std::optional<perf::Result>& idle,
                     const std::optional<perf::Result>& busy) {
  using Mark = Advice::Mark;
  if (!idle || !busy) {
    return "-";
  }
  const double longSeconds = busy->metric("long_work_ms") / 1e3;
  const double addedSeconds = busy->seconds.median - idle->seconds.median;
  if (longSeconds > 2 * idle->seconds.median) {
    if (addedSeconds > longSeconds / 2) {
      return {"waits", Mark::bad};
    }
    if (addedSeconds < longSeconds / 5) {
      return {"runs", Mark::good};
    }
  }
  return {"unclear", Mark::unclear};
}

Advice runStalls(perf::Suite& suite) {
  Advice advice{"Who waits when a call is made beside a long kernel or copy on another stream?",
                matrixRule,
                {"call"}};
  for (const Role& role : roles) {
    for (const Beside beside : {longKernel, longUpload, longDownload}) {
      advice.columns.push_back(std::string(role.name) + "/" + besideNames[beside]);
    }
  }
  for (const CallRow& row : callRows) {
    std::vector<Advice::Cell> cells = {row.name};
    bool hasVerdict = false;
    for (const Role& role : roles) {
      const auto run = [&](Beside beside) {
        const perf::Name name{"stall", perf::axis("call", row.name), perf::axis("timed", role.name),
                              perf::axis("beside", besideNames[beside])};
        return suite.run(name.quickIf(row.quick && &role == roles && beside <= longKernel),
                         [&](perf::Case& c) { measureStall(c, row, role, beside); });
      };
      const std::optional<perf::Result> idle = run(nothing);
      for (const Beside beside : {longKernel, longUpload, longDownload}) {
        cells.push_back(verdict(idle, run(beside)));
        hasVerdict = hasVerdict || cells.back().mark != Advice::Mark::none;
      }
    }
    if (hasVerdict) {
      advice.rows.push_back(cells);
    }
  }
  return advice;
}

// --- Whether a second stream or a higher priority helps ---

// The figure is the time of an urgent small kernel, while a kernel of many short waves fills the
// GPU.
void measurePriority(perf::Case& c, bool raised) {
  int least = 0;
  int greatest = 0;
  HIPCHECK(hipDeviceGetStreamPriorityRange(&least, &greatest));
  perf::skipUnless(!raised || greatest < 0, "needs stream priorities");
  calls::Batch<hipStream_t> urgent(
      1,
      [&](hipStream_t* stream) {
        HIPCHECK(hipStreamCreateWithPriority(stream, hipStreamNonBlocking, raised ? greatest : 0));
      },
      [](hipStream_t stream) { HIPCHECK_LATER(hipStreamDestroy(stream)); });
  urgent.make();
  // The urgent kernel is a whole wave, because one thread could slip into any room that is left.
  const Compute small(c, 1, 1);
  const Compute background(c, 32, 1000);
  const perf::Stream ordinary(hipStreamNonBlocking);
  c.timeCustom([&] {
    background.enqueue(ordinary);
    // This gives the long kernel the time to start.
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    const double seconds = perf::secondsOf([&] {
      small.enqueue(urgent.handles()[0]);
      HIPCHECK(hipStreamSynchronize(urgent.handles()[0]));
    });
    HIPCHECK(hipStreamSynchronize(ordinary));
    return seconds;
  });
}

// Runs a case without and with a remedy, and adds a row that says whether the remedy helps.
void runRemedy(perf::Suite& suite, Advice& advice, const std::string& remedy,
               const std::function<perf::Name(bool)>& nameOf,
               const std::function<void(perf::Case&, bool)>& measure) {
  const auto without = suite.run(nameOf(false), [&](perf::Case& c) { measure(c, false); });
  const auto with = suite.run(nameOf(true), [&](perf::Case& c) { measure(c, true); });
  if (without && with) {
    advice.rows.push_back({remedy, perf::formatSeconds(without->seconds.median),
                           perf::formatSeconds(with->seconds.median),
                           perf::effectOf(*with, *without, "helps", "harms")});
  }
}

Advice runRemedies(perf::Suite& suite) {
  Advice advice{"Do a second stream and a higher priority help?",
                perf::clearLeadRule,
                {"remedy", "without", "with", "effect"}};
  for (const Beside direction : {longUpload, longDownload}) {
    runRemedy(
        suite, advice, std::string("own stream for ") + besideNames[direction] + " beside a kernel",
        [&](bool apart) {
          return perf::Name{"copy-with-compute", perf::axis("direction", besideNames[direction]),
                            perf::axis("order", apart ? "two-streams" : "one-stream")}
              .quickIf(direction == longUpload);
        },
        [&](perf::Case& c, bool apart) {
          overlap::measureCopyWithCompute(c, direction == longUpload, apart ? 2 : 1);
        });
  }
  runRemedy(
      suite, advice, "priority for an urgent kernel",
      [](bool raised) {
        return perf::Name{"urgent-kernel", perf::axis("priority", raised ? "highest" : "ordinary")};
      },
      measurePriority);
  return advice;
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    const Advice stalls = runStalls(suite);
    suite.advise(runRemedies(suite));
    suite.advise(stalls);
  });
}
