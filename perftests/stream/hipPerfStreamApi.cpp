// Measures what each stream call costs: creating, destroying, querying and waiting, callbacks,
// compute unit masks, and waiting for or writing a value.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include "../support/calls/stream_values.h"

namespace {

using perf::Case;
using perf::verifyThat;
using Streams = calls::Batch<hipStream_t>;
using Mask = std::vector<uint32_t>;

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

void synchronizeIdle(Case& c) {
  const perf::Stream stream;
  calls::Relay relay;
  const auto synchronize = [&] { HIPCHECK(hipStreamSynchronize(stream)); };
  calls::verifyAtEnd(c, [&] {
    relay.lead(stream);
    synchronize();
    verifyThat(relay.leaderFinished(), "the wait ended before the stream's kernel");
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
  calls::Relay relay;
  bool truthful = true;
  calls::verifyAtEnd(
      c, [&] { verifyThat(truthful, "the stream was ready before its kernel had run"); });
  c.setOperationsPerCall(queries);
  calls::timeWhileBusy(c, [&] {
    relay.lead(stream);
    bool ready = false;
    const double seconds = perf::secondsOf([&] {
      for (size_t query = 0; query < queries && !ready; ++query) {
        ready = HIP_IS_READY(hipStreamQuery(stream));
      }
    });
    if (!ready) {
      HIPCHECK(hipStreamSynchronize(stream));
    }
    truthful = truthful && relay.leaderFinished();
    return ready ? std::nullopt : std::optional<double>(seconds);
  });
}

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

// Times waits for events that belong to another stream and are still pending. A runtime may ignore
// a wait for any other event.
void waitEvent(Case& c, hipStream_t stream) {
  constexpr size_t waits = 8;
  const perf::Stream other(hipStreamNonBlocking);
  const perf::Event events[waits];
  calls::Relay relay;
  bool inOrder = true;
  calls::verifyAtEnd(
      c, [&] { verifyThat(inOrder, "a kernel behind the wait ran too early, or not at all"); });
  c.setOperationsPerCall(waits);
  calls::timeWhileBusy(c, [&] {
    relay.lead(other);
    for (const perf::Event& event : events) {
      HIPCHECK(hipEventRecord(event, other));
    }
    const double seconds = perf::secondsOf([&] {
      for (const perf::Event& event : events) {
        HIPCHECK(hipStreamWaitEvent(stream, event, 0));
      }
    });
    const bool tooLate = relay.leaderFinished();
    relay.follow(stream);
    HIPCHECK(hipStreamSynchronize(stream));
    inOrder = inOrder && relay.followerCameSecond();
    HIPCHECK(hipStreamSynchronize(other));
    return tooLate ? std::nullopt : std::optional<double>(seconds);
  });
}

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

constexpr calls::WordApi wordApis[] = {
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

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    calls::runAll(suite, rows);
    for (const calls::WordApi& api : wordApis) {
      for (const calls::Condition& condition : calls::conditions) {
        suite.run(calls::nameOf(api.waitName, condition.name)
                      .quickIf(condition.flags == hipStreamWaitValueEq),
                  [&](Case& c) { calls::waitValue(c, api, condition); });
      }
      suite.run(calls::nameOf(api.writeName), [&](Case& c) { calls::writeValue(c, api); });
    }
  });
}
