// Filling, poisoning and checking memory: what makes a figure a verified one.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "perf/buffer.h"
#include "perf/detail/text.h"
#include "resources/span.h"
#include "run/failures.h"
#include "support.h"

namespace perf {
namespace {

// Kernels do the work for device memory. On this platform the tests can reach it all the same.
class Buffers : public testing::TestWithParam<Memory> {
 protected:
  std::string failureOf(const Region& region) const {
    return messageOf<Failure>([&] { region.check(pattern); });
  }

  // Leaves `dst` as a correct copy would.
  void copyPatternTo(const Region& dst) const {
    const Shape& shape = dst.shape();
    const Buffer src(Memory::pageable, Shape::aligned(shape.width, shape.rows));
    src.fill(pattern);
    dst.poison(pattern);
    HIPCHECK(hipMemcpy2D(dst.data(), dst.pitch(), src.data(), src.pitch(), shape.width, shape.rows,
                         hipMemcpyDefault));
  }

  std::string failureWithFlipped(const Region& region, ptrdiff_t offset) const {
    region.data<unsigned char>()[offset] ^= 1;
    std::string failure = failureOf(region);
    region.data<unsigned char>()[offset] ^= 1;
    return failure;
  }

  const FailuresThrow failuresThrow;
  const Content pattern = Content::newPattern();
};

INSTANTIATE_TEST_SUITE_P(In, Buffers,
                         testing::Values(Memory::pageable, Memory::pinned, Memory::device),
                         [](const auto& memory) { return nameOf(memory.param); });

TEST(Content, ASignedValueRepeatsAtItsOwnWidth) {
  EXPECT_EQ(perf::Content::repeating(7).word(1), 0x0000000700000007);
  EXPECT_EQ(perf::Content::repeating(int16_t{-2}).word(1), 0xFFFEFFFEFFFEFFFE);
}

TEST(Mismatch, AByteThatIsRightWhenItIsReadAgainArrivedLate) {
  const Span span{nullptr, 64, 1, 64, Content::repeating(uint8_t{0xCE})};
  const auto failureIfFound = [&](unsigned char found) {
    return messageOf<Failure>([&] { failAtMismatch(span, {9, found}, "byte", 9); });
  };
  EXPECT_PRED2(contains, failureIfFound(0xCE), "the data arrived late: the byte at offset 9 ");
  EXPECT_PRED2(contains, failureIfFound(0x31), "offset 9: found 0x31, expected 0xce");
}

TEST_P(Buffers, PoisonDiffersInEveryByte) {
  const Buffer filled(GetParam(), 4099);
  const Buffer poisoned(GetParam(), 4099, 3);
  for (const Content& content :
       {pattern, Content::repeating(uint8_t{0}), Content::repeating(uint32_t{0xDEADBEEF})}) {
    filled.fill(content);
    poisoned.poison(content);
    for (size_t offset = 0; offset < filled.bytes(); ++offset) {
      ASSERT_NE(filled.data<char>()[offset], poisoned.data<char>()[offset]) << offset;
    }
  }
}

TEST_P(Buffers, ARepeatingContentIsWhatAMemsetWrites) {
  const Buffer buffer(GetParam(), 10);
  buffer.fill(Content::repeating(uint16_t{0x1234}));
  EXPECT_EQ(std::vector(buffer.data<uint16_t>(), buffer.data<uint16_t>() + 5),
            std::vector<uint16_t>(5, 0x1234));
}

TEST_P(Buffers, APatternNeverRepeatsAWordOfItsOwnOrOfAnother) {
  const Buffer buffer(GetParam(), {64, 64, 64});
  std::set<uint64_t> words;
  for (const Content& content : {pattern, Content::newPattern()}) {
    buffer.fill(content);
    words.insert(buffer.data<uint64_t>(), buffer.data<uint64_t>() + 512);
  }
  EXPECT_EQ(words.size(), 1024U);
}

TEST_P(Buffers, TheFirstOfSeveralBadBytesIsReported) {
  const Buffer buffer(GetParam(), 10000);
  copyPatternTo(buffer);
  auto* bytes = buffer.data<unsigned char>();
  const unsigned char right = bytes[4321];
  for (const size_t offset : {9999, 4321, 4322, 7000}) {
    bytes[offset] ^= 0x80;
  }
  EXPECT_EQ(failureOf(buffer),
            format("verification failed: first bad byte at offset 4321: found 0x%02x, "
                   "expected 0x%02x",
                   bytes[4321], right));
  buffer.poison(pattern);
  EXPECT_PRED2(contains, failureOf(buffer), "first bad byte at offset 0:");
}

TEST_P(Buffers, EveryByteOfRowsPaddingAndGuardsIsWatched) {
  const Allocation memory(GetParam(), 100);
  const Region region(GetParam(), memory.data<char>() + 5, {11, 3, 14}, 5, 9);
  copyPatternTo(region);
  for (ptrdiff_t offset = -5; offset < 3 * 14 + 9; ++offset) {
    const bool inARow = offset >= 0 && offset < 3 * 14 && offset % 14 < 11;
    EXPECT_PRED2(
        contains, failureWithFlipped(region, offset),
        format("first bad %s at offset %td:", inARow ? "byte" : "guard or padding byte", offset));
  }
  EXPECT_EQ(failureOf(region), "");
}

TEST_P(Buffers, ACopyThatTakesPaddingOrAGuardAlongIsFound) {
  const Buffer src(GetParam(), {8, 2, 16});
  const Buffer dst(GetParam(), {8, 2, 16});
  src.fill(pattern);
  dst.poison(pattern);
  HIPCHECK(hipMemcpy(dst.data(), src.data(), 32, hipMemcpyDefault));
  EXPECT_PRED2(contains, failureOf(dst), "guard or padding byte at offset 8:");
  copyPatternTo(dst);
  HIPCHECK(hipMemcpy(dst.data<char>() + 32, src.data<char>() + 32, 1, hipMemcpyDefault));
  EXPECT_PRED2(contains, failureOf(dst), "guard or padding byte at offset 32:");
}

TEST_P(Buffers, AnyShapeAndMisalignmentPassesWhenRightAndFailsWhenNot) {
  std::mt19937 random(5);
  for (int round = 0; round < 50; ++round) {
    const size_t width = 1 + random() % 300;
    const Shape shape(width, 1 + random() % 9, width + random() % 10);
    const size_t misalignment = random() % 16;
    SCOPED_TRACE(format("%zu x %zu, pitch %zu", shape.width, shape.rows, shape.pitch));
    const Buffer buffer(GetParam(), shape, misalignment);
    ASSERT_EQ(reinterpret_cast<uintptr_t>(buffer.data()) % 256, misalignment);
    copyPatternTo(buffer);
    ASSERT_EQ(failureOf(buffer), "");
    const auto end = static_cast<ptrdiff_t>(shape.bytesWithPadding());
    for (const ptrdiff_t offset : {ptrdiff_t{-1}, static_cast<ptrdiff_t>(random() % end), end}) {
      ASSERT_PRED2(contains, failureWithFlipped(buffer, offset), format("offset %td:", offset));
    }
  }
}

}  // namespace
}  // namespace perf
