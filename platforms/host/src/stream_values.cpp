// The calls by which a stream waits for a word of memory, or writes one.
#include "box.h"
#include "call.h"

using namespace hiphost;

namespace {

template <typename Word>
Word* checkedWord(void* address) {
  const Allocation* allocation = findAllocation(address);
  require(allocation != nullptr && allocation->holds(address, sizeof(Word)) &&
          reinterpret_cast<uintptr_t>(address) % sizeof(Word) == 0);
  return static_cast<Word*>(address);
}

template <typename Word>
bool conditionHolds(Word word, Word value, unsigned flags) {
  switch (flags) {
    case hipStreamWaitValueGte:
      return word >= value;
    case hipStreamWaitValueEq:
      return word == value;
    case hipStreamWaitValueAnd:
      return (word & value) != 0;
    default:
      return ~(word | value) != 0;
  }
}

// If no queued work ever writes the awaited value, a GPU would hang. Here, the call that waits for
// the stream returns hipErrorIllegalState.
template <typename Word>
hipError_t waitForWord(const char* api, hipStream_t handle, void* address, Word value,
                       unsigned flags) {
  return call(api, [&] {
    require(flags <= hipStreamWaitValueNor);
    const Word* word = checkedWord<Word>(address);
    Stream& stream = findStream(handle);
    enqueueDeviceWork(stream, [=, &stream] {
      if (!conditionHolds(*word, value, flags)) {
        finishOtherStreams(stream);
        require(conditionHolds(*word, value, flags), hipErrorIllegalState);
      }
    });
  });
}

template <typename Word>
hipError_t writeWord(const char* api, hipStream_t stream, void* address, Word value,
                     unsigned flags) {
  return call(api, [&] {
    require(flags == 0);
    Word* word = checkedWord<Word>(address);
    enqueueWrite(findStream(stream), pitchedBox(word, sizeof value, 1), {sizeof value, 1, 1},
                 [=](size_t /*y*/, size_t /*z*/) { *word = value; });
  });
}

}  // namespace

hipError_t hipStreamWaitValue32(hipStream_t stream, void* word, uint32_t value, unsigned flags) {
  return waitForWord(__func__, stream, word, value, flags);
}

hipError_t hipStreamWaitValue64(hipStream_t stream, void* word, uint64_t value, unsigned flags) {
  return waitForWord(__func__, stream, word, value, flags);
}

hipError_t hipStreamWriteValue32(hipStream_t stream, void* word, uint32_t value, unsigned flags) {
  return writeWord(__func__, stream, word, value, flags);
}

hipError_t hipStreamWriteValue64(hipStream_t stream, void* word, uint64_t value, unsigned flags) {
  return writeWord(__func__, stream, word, value, flags);
}
