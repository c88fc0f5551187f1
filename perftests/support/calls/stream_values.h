// The cases in which a stream waits for a word of memory, or writes one.
#pragma once

#include "relay.h"

namespace calls {

struct WordApi {
  size_t bytes;
  const char* waitName;
  void (*wait)(hipStream_t, void* word, uint64_t value, unsigned flags);
  const char* writeName;
  void (*write)(hipStream_t, void* word, uint64_t value);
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

inline void skipUnlessWordsSupported(const WordApi& api) {
  skipUnlessSupported(perf::platform::getStreamValueSupport, "stream memory operations");
  if (api.bytes == sizeof(uint64_t)) {
    skipUnlessSupported(perf::platform::getStreamValue64Support, "64-bit stream memory operations");
  }
}

// Times waits whose condition already holds. Only the verification waits for a condition that is
// false at first. That cannot hang: the kernel that makes it true is launched before the wait is
// queued, and the host later writes the passing value too.
inline void waitValue(perf::Case& c, const WordApi& api, const Condition& condition) {
  skipUnlessWordsSupported(api);
  if (condition.flags == hipStreamWaitValueNor) {
    skipUnlessSupported(perf::platform::getWaitNorSupport, "waits for a logical nor");
  }
  const perf::Stream stream(hipStreamNonBlocking);
  const perf::Stream other(hipStreamNonBlocking);
  Relay relay;
  const Signal signal;
  const auto wait = [&] { api.wait(stream, signal.data(), condition.operand, condition.flags); };
  verifyAtEnd(c, [&] {
    *signal.word() = condition.blockingWord;
    relay.lead(other, signal.word(), passingWord);
    wait();
    relay.follow(stream);
    // A runtime may hold queued work back until it is asked about it, so this query starts the
    // work.
    HIP_IS_READY(hipStreamQuery(stream));
    HIPCHECK(hipStreamSynchronize(other));
    *signal.word() = passingWord;
    HIPCHECK(hipStreamSynchronize(stream));
    perf::verifyThat(relay.followerCameSecond(),
                     "a kernel behind the wait ran too early, or not at all");
  });
  c.timeOn(stream, wait);
}

inline void writeValue(perf::Case& c, const WordApi& api) {
  skipUnlessWordsSupported(api);
  constexpr uint64_t value = 0x0123456789ABCDEF;
  const perf::Buffer word(perf::Memory::device, api.bytes);
  const perf::Stream stream;
  const perf::Content content = perf::Content::repeating(value);
  c.expect([&] { word.poison(content); }, [&] { word.check(content); });
  c.timeOn(stream, [&] { api.write(stream, word.data(), value); });
}

}  // namespace calls
