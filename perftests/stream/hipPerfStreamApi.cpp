// Measures what each stream call costs: creating, destroying, querying and waiting, callbacks,
// compute unit masks, and waiting for or writing a value.
//
// A figure is for one call: where a sample makes several, its time is divided by their number. Most
// cases give the host's time. Callbacks, and waiting for or writing a value, are timed by events,
// so they give the stream's time and report the call's own as `enqueue_us`.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <cstdlib>
#include <optional>

#include "../support/calls/call_cost.h"

namespace {

using perf::Case;
using perf::verifyThat;
using Streams = calls::Batch<hipStream_t>;
using Mask = std::vector<uint32_t>;

// --- Creating and destroying a stream ---

constexpr size_t streamsPerBatch = 8;

Streams batchOf(std::function<void(hipStream_t*)> create,
                size_t count = perf::repeats(streamsPerBatch)) {
  return {count, std::move(create),
          [](hipStream_t stream) { HIPCHECK_LATER(hipStreamDestroy(stream)); }};
}

void createPlain(hipStream_t* stream) { HIPCHECK(hipStreamCreate(stream)); }

// Returns the least and the greatest stream priority. A greater priority has a lower number.
std::pair<int, int> priorityRange() {
  std::pair<int, int> range;
  HIPCHECK(hipDeviceGetStreamPriorityRange(&range.first, &range.second));
  return range;
}

void timeCreation(Case& c, unsigned flags, int priority, std::function<void(hipStream_t*)> create) {
  Streams streams = batchOf(std::move(create));
  calls::timeMaking(c, streams, [&](hipStream_t stream) {
    unsigned foundFlags = ~flags;
    int foundPriority = ~priority;
    HIPCHECK(hipStreamGetFlags(stream, &foundFlags));
    HIPCHECK(hipStreamGetPriority(stream, &foundPriority));
    verifyThat(foundFlags == flags && foundPriority == priority,
               "a new stream has the wrong flags or priority");
  });
}

void createWithFlags(Case& c, unsigned flags) {
  timeCreation(c, flags, 0,
               [=](hipStream_t* stream) { HIPCHECK(hipStreamCreateWithFlags(stream, flags)); });
}

void createWithPriority(Case& c, unsigned flags) {
  const std::pair<int, int> range = priorityRange();
  const int middle = (range.first + range.second) / 2;
  timeCreation(c, flags, middle, [=](hipStream_t* stream) {
    HIPCHECK(hipStreamCreateWithPriority(stream, flags, middle));
  });
}

void destroy(Case& c) {
  Streams streams = batchOf(createPlain);
  calls::timeReleasing(c, streams);
}

// --- Flags and priorities ---

void getFlags(Case& c, unsigned flags) {
  const perf::Stream stream(flags);
  unsigned found = 0;
  calls::timeAnswer(c, found, ~flags, flags, [&] { HIPCHECK(hipStreamGetFlags(stream, &found)); });
}

void getPriority(Case& c, hipStream_t stream, int priority) {
  int found = 0;
  calls::timeAnswer(c, found, ~priority, priority,
                    [&] { HIPCHECK(hipStreamGetPriority(stream, &found)); });
}

void getPriorityOfCreated(Case& c) {
  const int greatest = priorityRange().second;
  Streams one = batchOf(
      [=](hipStream_t* stream) {
        HIPCHECK(hipStreamCreateWithPriority(stream, hipStreamDefault, greatest));
      },
      1);
  one.make();
  getPriority(c, one.handles()[0], greatest);
}

void getPriorityRange(Case& c) {
  int least = 0;
  int greatest = 0;
  c.expect(
      [&] { least = -1, greatest = 1; },
      [&] { verifyThat(greatest <= 0 && 0 <= least, "the range lacks the default priority"); });
  c.setBatch(calls::shortCallBatch);
  c.timeOnHost([&] { HIPCHECK(hipDeviceGetStreamPriorityRange(&least, &greatest)); });
}

// --- Querying and waiting ---

// The number of the last leading kernel that has finished, and that number as the last following
// kernel found it.
struct Tickets {
  volatile uint64_t finished;
  volatile uint64_t seen;
};

__global__ void leadingKernel(Tickets* tickets, uint64_t ticket, volatile uint64_t* word,
                              uint64_t value) {
  // Each read crosses to host memory and back, so this loop takes about half a millisecond on any
  // GPU.
  for (int reads = 0; reads < 500 && tickets->seen != UINT64_MAX; ++reads) {
  }
  tickets->finished = ticket;
  if (word != nullptr) {
    __threadfence_system();
    *word = value;
  }
}

__global__ void followingKernel(Tickets* tickets) { tickets->seen = tickets->finished; }

// Two kernels that show whether a wait worked. The leader is slow and keeps a stream busy, and the
// follower records whether it ran after the leader. Neither waits for anything, so neither can
// hang.
class OrderProbe {
 public:
  // Launches the follower once in advance. A kernel's first launch may wait for the whole device,
  // which would hide a missing dependency between the streams.
  OrderProbe() {
    follow(nullptr);
    HIPCHECK(hipStreamSynchronize(nullptr));
  }

  // Launches the leader. If `word` is given, the leader writes `value` to it as its last step.
  void lead(hipStream_t stream, volatile uint64_t* word = nullptr, uint64_t value = 0) {
    // Clear the last error. A runtime may keep a query's "not ready" there, and the check of this
    // launch would report it.
    static_cast<void>(hipGetLastError());
    HIP_LAUNCH(leadingKernel, 1, 1, stream, tickets_.get(), ++ticket_, word, value);
  }
  void follow(hipStream_t stream) { HIP_LAUNCH(followingKernel, 1, 1, stream, tickets_.get()); }

  bool leaderFinished() const { return tickets_->finished == ticket_; }
  bool followerCameSecond() const { return tickets_->seen == ticket_; }

 private:
  perf::Mapped<Tickets> tickets_;
  uint64_t ticket_ = 0;
};

// Times calls that need a busy stream. `pass` returns nothing if the leader finished too early, and
// is then tried again, up to 20 times in all. --smoke needs no time, so it makes one attempt.
void timeWhileBusy(Case& c, const std::function<std::optional<double>()>& pass) {
  c.timeCustom([&] {
    std::optional<double> seconds = pass();
    if (perf::options().smoke) {
      return 0.0;
    }
    for (int attempt = 1; attempt < 20 && !seconds; ++attempt) {
      seconds = pass();
    }
    perf::skipUnless(seconds.has_value(),
                     "needs a stream that stays busy, but its kernel ended before the calls did, "
                     "as it does with blocking launches or under a tool");
    return seconds.value_or(0);
  });
}

void synchronizeIdle(Case& c) {
  const perf::Stream stream;
  OrderProbe probe;
  const auto synchronize = [&] { HIPCHECK(hipStreamSynchronize(stream)); };
  calls::verifyAtEnd(c, [&] {
    probe.lead(stream);
    synchronize();
    verifyThat(probe.leaderFinished(), "the wait ended before the stream's kernel");
  });
  c.setBatch(calls::shortCallBatch);
  c.timeOnHost(synchronize);
}

void queryIdle(Case& c) {
  const perf::Stream stream;
  HIPCHECK(hipStreamSynchronize(stream));
  bool ready = false;
  calls::timeAnswer(c, ready, false, true, [&] { ready = HIP_IS_READY(hipStreamQuery(stream)); });
}

void queryBusy(Case& c) {
  // The host platform makes only one query, because there the first query finishes the work.
  const size_t queries = perf::gpuOrCpu(16, 1);
  const perf::Stream stream;
  OrderProbe probe;
  bool neverReadyEarly = true;
  calls::verifyAtEnd(
      c, [&] { verifyThat(neverReadyEarly, "the stream was ready before its kernel had run"); });
  c.setOperationsPerCall(queries);
  timeWhileBusy(c, [&] {
    probe.lead(stream);
    bool ready = false;
    const double seconds = perf::secondsOf([&] {
      for (size_t query = 0; query < queries && !ready; ++query) {
        ready = HIP_IS_READY(hipStreamQuery(stream));
      }
    });
    if (!ready) {
      HIPCHECK(hipStreamSynchronize(stream));
    }
    neverReadyEarly = neverReadyEarly && probe.leaderFinished();
    return ready ? std::nullopt : std::optional<double>(seconds);
  });
}

// Times waits for events that belong to another stream and are still pending. A runtime may ignore
// a wait for any other event.
void waitEvent(Case& c, hipStream_t stream) {
  constexpr size_t waits = 8;
  const perf::Stream other(hipStreamNonBlocking);
  const perf::Event events[waits];
  OrderProbe probe;
  bool inOrder = true;
  calls::verifyAtEnd(
      c, [&] { verifyThat(inOrder, "a kernel behind the wait ran too early, or not at all"); });
  c.setOperationsPerCall(waits);
  timeWhileBusy(c, [&] {
    probe.lead(other);
    for (const perf::Event& event : events) {
      HIPCHECK(hipEventRecord(event, other));
    }
    const double seconds = perf::secondsOf([&] {
      for (const perf::Event& event : events) {
        HIPCHECK(hipStreamWaitEvent(stream, event, 0));
      }
    });
    const bool tooLate = probe.leaderFinished();
    probe.follow(stream);
    HIPCHECK(hipStreamSynchronize(stream));
    inOrder = inOrder && probe.followerCameSecond();
    HIPCHECK(hipStreamSynchronize(other));
    return tooLate ? std::nullopt : std::optional<double>(seconds);
  });
}

// --- Callbacks ---

void countCallback(hipStream_t /*stream*/, hipError_t status, void* count) {
  *static_cast<size_t*>(count) += status == hipSuccess ? 1 : 0;
}

void addCallback(Case& c) {
  const perf::Stream stream;
  // The count is in Mapped memory, whose destructor waits for the device. So callbacks that a
  // failed case leaves behind cannot write to freed memory.
  const perf::Mapped<size_t> called;
  size_t added = 0;
  c.expect([&] { *called = added = 0; },
           [&] { verifyThat(*called == added, "not every callback ran exactly once"); });
  c.setBatch(16);
  c.timeOn(stream, [&] {
    HIPCHECK(hipStreamAddCallback(stream, countCallback, called.get(), 0));
    ++added;
  });
}

// --- Compute unit masks ---

// Returns a mask that selects the first half of the compute units. It has one bit for each unit, or
// on RDNA for each pair of them.
Mask halfOfTheComputeUnits() {
  perf::skipUnless(perf::platform::hasExtCalls, "needs a call that only AMD's runtime has");
  perf::skipUnless(std::getenv("ROC_GLOBAL_CU_MASK") == nullptr,
                   "ROCm does not report a stream's mask while ROC_GLOBAL_CU_MASK is set");
  const auto units = static_cast<size_t>(perf::device().computeUnits);
  Mask mask(perf::divideRoundingUp(units, 32));
  for (size_t unit = 0; unit < perf::divideRoundingUp(units, 2); ++unit) {
    mask[unit / 32] |= 1U << (unit % 32);
  }
  return mask;
}

Streams maskedStreams(const Mask& mask, size_t count) {
  return batchOf(
      [&mask](hipStream_t* stream) {
        HIPCHECK(hipExtStreamCreateWithCUMask(stream, mask.size(), mask.data()));
      },
      count);
}

void readMask(hipStream_t stream, Mask& mask) {
  HIPCHECK(hipExtStreamGetCUMask(stream, mask.size(), mask.data()));
}

void createWithMask(Case& c) {
  const Mask mask = halfOfTheComputeUnits();
  Streams streams = maskedStreams(mask, perf::repeats(streamsPerBatch));
  calls::timeMaking(c, streams, [&](hipStream_t stream) {
    Mask found(mask.size());
    readMask(stream, found);
    verifyThat(found == mask, "a new stream has the wrong mask");
  });
}

void getMask(Case& c) {
  const Mask mask = halfOfTheComputeUnits();
  Streams one = maskedStreams(mask, 1);
  one.make();
  Mask found(mask.size());
  calls::timeAnswer(c, found, Mask(mask.size()), mask, [&] { readMask(one.handles()[0], found); });
}

// --- Waiting for a word of memory, and writing one ---

struct WordApi {
  size_t bytes;
  const char* waitName;
  void (*wait)(hipStream_t, void* word, uint64_t value, unsigned flags);
  const char* writeName;
  void (*write)(hipStream_t, void* word, uint64_t value);
};

constexpr WordApi wordApis[] = {
    {sizeof(uint32_t), "hipStreamWaitValue32",
     [](hipStream_t stream, void* word, uint64_t value, unsigned flags) {
       HIPCHECK(hipStreamWaitValue32(stream, word, static_cast<uint32_t>(value), flags));
     },
     "hipStreamWriteValue32",
     [](hipStream_t stream, void* word, uint64_t value) {
       HIPCHECK(hipStreamWriteValue32(stream, word, static_cast<uint32_t>(value), 0));
     }},
    {sizeof(uint64_t), "hipStreamWaitValue64",
     [](hipStream_t stream, void* word, uint64_t value, unsigned flags) {
       HIPCHECK(hipStreamWaitValue64(stream, word, value, flags));
     },
     "hipStreamWriteValue64",
     [](hipStream_t stream, void* word, uint64_t value) {
       HIPCHECK(hipStreamWriteValue64(stream, word, value, 0));
     }},
};

// Every condition holds for a word with this value, at either width.
constexpr uint64_t passingWord = 6;

struct Condition {
  const char* name;
  unsigned flags;
  uint64_t operand;
  uint64_t blockingWord;
};

constexpr Condition conditions[] = {
    {"gte", hipStreamWaitValueGte, 5, 4},
    {"eq", hipStreamWaitValueEq, 6, 7},
    {"and", hipStreamWaitValueAnd, 2, 5},
    {"nor", hipStreamWaitValueNor, 1, UINT64_MAX},
};

// A word that streams can wait for and the host can write. The destructor writes the passing value,
// so that no stream is still waiting when the word is freed.
class Signal : perf::NotCopied {
 public:
  Signal() {
    HIPCHECK(perf::platform::mallocSignal(&data_));
    *word() = passingWord;
  }
  ~Signal() {
    *word() = passingWord;
    HIPCHECK_LATER(hipDeviceSynchronize());
    HIPCHECK_LATER(perf::platform::freeSignal(data_));
  }

  void* data() const { return data_; }
  volatile uint64_t* word() const { return static_cast<uint64_t*>(data_); }

 private:
  void* data_ = nullptr;
};

void skipUnlessWordsSupported(const WordApi& api) {
  calls::skipUnlessSupported(perf::platform::getStreamValueSupport, "stream memory operations");
  if (api.bytes == sizeof(uint64_t)) {
    calls::skipUnlessSupported(perf::platform::getStreamValue64Support,
                               "64-bit stream memory operations");
  }
}

// Times waits whose condition already holds. Only the verification waits for a condition that is
// false at first. That cannot hang: the kernel that makes it true is launched before the wait is
// queued, and the host later writes the passing value too.
void waitValue(Case& c, const WordApi& api, const Condition& condition) {
  skipUnlessWordsSupported(api);
  if (condition.flags == hipStreamWaitValueNor) {
    calls::skipUnlessSupported(perf::platform::getWaitNorSupport, "waits for a logical nor");
  }
  const perf::Stream stream(hipStreamNonBlocking);
  const perf::Stream other(hipStreamNonBlocking);
  OrderProbe probe;
  const Signal signal;
  const auto wait = [&] { api.wait(stream, signal.data(), condition.operand, condition.flags); };
  calls::verifyAtEnd(c, [&] {
    *signal.word() = condition.blockingWord;
    probe.lead(other, signal.word(), passingWord);
    wait();
    probe.follow(stream);
    // A runtime may hold queued work back until it is asked about it, so this query starts the
    // work.
    HIP_IS_READY(hipStreamQuery(stream));
    HIPCHECK(hipStreamSynchronize(other));
    *signal.word() = passingWord;
    HIPCHECK(hipStreamSynchronize(stream));
    verifyThat(probe.followerCameSecond(), "a kernel behind the wait ran too early, or not at all");
  });
  c.timeOn(stream, wait);
}

void writeValue(Case& c, const WordApi& api) {
  skipUnlessWordsSupported(api);
  constexpr uint64_t value = 0x0123456789ABCDEF;
  const perf::Buffer word(perf::Memory::device, api.bytes);
  const perf::Stream stream;
  const perf::Content content = perf::Content::repeating(value);
  c.expect([&] { word.poison(content); }, [&] { word.check(content); });
  c.timeOn(stream, [&] { api.write(stream, word.data(), value); });
}

// --- The cases ---

constexpr calls::Row rows[] = {
    {"hipStreamCreate", "", [](Case& c) { timeCreation(c, hipStreamDefault, 0, createPlain); }},
    {"hipStreamCreateWithFlags", "default", [](Case& c) { createWithFlags(c, hipStreamDefault); },
     false},
    {"hipStreamCreateWithFlags", "non-blocking",
     [](Case& c) { createWithFlags(c, hipStreamNonBlocking); }},
    {"hipStreamCreateWithPriority", "default",
     [](Case& c) { createWithPriority(c, hipStreamDefault); }, false},
    {"hipStreamCreateWithPriority", "non-blocking",
     [](Case& c) { createWithPriority(c, hipStreamNonBlocking); }},
    {"hipStreamDestroy", "", destroy},
    {"hipStreamSynchronize", "idle", synchronizeIdle},
    {"hipStreamQuery", "idle", queryIdle},
    {"hipStreamQuery", "busy", queryBusy},
    {"hipStreamGetFlags", "default", [](Case& c) { getFlags(c, hipStreamDefault); }, false},
    {"hipStreamGetFlags", "non-blocking", [](Case& c) { getFlags(c, hipStreamNonBlocking); }},
    {"hipStreamGetPriority", "null-stream", [](Case& c) { getPriority(c, nullptr, 0); }, false},
    {"hipStreamGetPriority", "created-stream", getPriorityOfCreated},
    {"hipDeviceGetStreamPriorityRange", "", getPriorityRange},
    {"hipStreamWaitEvent", "null-stream", [](Case& c) { waitEvent(c, nullptr); }, false},
    {"hipStreamWaitEvent", "created-stream", [](Case& c) { waitEvent(c, perf::Stream()); }},
    {"hipStreamAddCallback", "", addCallback},
    {"hipExtStreamCreateWithCUMask", "", createWithMask},
    {"hipExtStreamGetCUMask", "", getMask},
};

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    calls::runAll(suite, rows);
    for (const WordApi& api : wordApis) {
      for (const Condition& condition : conditions) {
        suite.run(calls::nameOf(api.waitName, condition.name)
                      .quickIf(condition.flags == hipStreamWaitValueEq),
                  [&](Case& c) { waitValue(c, api, condition); });
      }
      suite.run(calls::nameOf(api.writeName), [&](Case& c) { writeValue(c, api); });
    }
  });
}
