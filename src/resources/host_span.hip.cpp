// Writes and compares a span with the host's threads.

#include <algorithm>
#include <mutex>

#include "perf/detail/parallel.h"
#include "resources/span.h"

namespace perf {
namespace {

// Visits the words from `begin` to `end`, counted through all rows, until `visit` returns false.
template <typename Visit>
void forWords(const Span& span, uint64_t begin, uint64_t end, Visit visit) {
  const uint64_t wordsPerRow = span.wordsPerRow();
  for (uint64_t row = begin / wordsPerRow; row * wordsPerRow < end; ++row) {
    const uint64_t rowStart = row * wordsPerRow;
    const uint64_t endWord = std::min(wordsPerRow, end - rowStart);
    for (uint64_t word = std::max(begin, rowStart) - rowStart; word < endWord; ++word) {
      if (!visit(row, word)) {
        return;
      }
    }
  }
}

}  // namespace

void writeOnHost(const Span& span) {
  inParallel(span.wordsPerRow() * span.rows, [&](uint64_t begin, uint64_t end) {
    // The lambda copies the span, so the compiler knows that the stores cannot change its fields.
    forWords(span, begin, end, [span](uint64_t row, uint64_t word) {
      span.writeWord(row, word);
      return true;
    });
  });
}

Mismatch compareOnHost(const Span& span) {
  std::mutex mutex;
  Mismatch first;
  inParallel(span.wordsPerRow() * span.rows, [&](uint64_t begin, uint64_t end) {
    uint64_t offset = noMismatch;
    forWords(span, begin, end, [&](uint64_t row, uint64_t word) {
      offset = span.compareWord(row, word);
      return offset == noMismatch;
    });
    const std::lock_guard lock(mutex);
    if (offset < first.offset) {
      first = {offset, span.data[offset]};
    }
  });
  return first;
}

}  // namespace perf
