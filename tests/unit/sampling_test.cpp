// The statistics, and the loops that feed them.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "measure/sampler.h"
#include "measure/statistics.h"
#include "perf/errors.h"

namespace {
std::atomic<size_t> heapAllocations = 0;
}

void* operator new(size_t bytes) {
  ++heapAllocations;
  void* data = std::malloc(bytes == 0 ? 1 : bytes);
  return data != nullptr ? data : throw std::bad_alloc();
}
void operator delete(void* data) noexcept { std::free(data); }
void operator delete(void* data, size_t /*bytes*/) noexcept { std::free(data); }

namespace perf {
namespace {

using Clock = std::chrono::steady_clock;

Summary summaryOf(const std::vector<double>& samples) {
  SampleSet set(samples.size());
  for (const double value : samples) {
    set.add(value);
  }
  return set.summarize();
}

TEST(Statistics, MatchKnownValues) {
  const Summary summary = summaryOf({9, 2, 4, 7, 4, 5, 4, 5});
  EXPECT_EQ(summary.count, 8U);
  EXPECT_EQ(summary.best, 2);
  EXPECT_EQ(summary.worst, 9);
  EXPECT_DOUBLE_EQ(summary.median, 4.5);
  EXPECT_DOUBLE_EQ(summary.mean, 5);
  EXPECT_DOUBLE_EQ(summary.deviation, std::sqrt(32.0 / 7));
  EXPECT_DOUBLE_EQ(summary.p10, 3.4);
  EXPECT_DOUBLE_EQ(summary.p99, 8.86);
}

TEST(Statistics, AHundredSamplesBoundTheMedianByRanks40And61) {
  std::vector<double> ranks(100);
  std::iota(ranks.rbegin(), ranks.rend(), 1);
  const Summary summary = summaryOf(ranks);
  EXPECT_EQ(summary.medianLow, 40);
  EXPECT_EQ(summary.medianHigh, 61);
  EXPECT_DOUBLE_EQ(summary.uncertainty(), 10.5 / 50.5);
}

TEST(Statistics, NoSampleAndOneSampleGiveFiniteFigures) {
  EXPECT_EQ(summaryOf({}).count, 0U);
  EXPECT_EQ(summaryOf({}).uncertainty(), 0);
  const Summary one = summaryOf({3});
  for (const double figure : {one.median, one.medianLow, one.medianHigh, one.p10, one.p99}) {
    EXPECT_EQ(figure, 3);
  }
  EXPECT_EQ(one.deviation, 0);
}

TEST(Statistics, ALargeOffsetDoesNotSwallowTheDeviation) {
  EXPECT_NEAR(summaryOf({1e9 + 4, 1e9 + 7, 1e9 + 13, 1e9 + 16}).deviation, std::sqrt(30), 1e-6);
}

TEST(Statistics, TheIntervalIsTheNarrowestWith95PercentByPascalsTriangle) {
  std::vector<uint64_t> row = {1};
  for (size_t count = 1; count <= 56; ++count) {
    row.push_back(0);
    std::adjacent_difference(row.begin(), row.end(), row.begin(), std::plus<>());
    const auto missesTooOften = [&](size_t outside) {
      const auto end = row.begin() + static_cast<ptrdiff_t>(outside) + 1;
      return 40 * std::accumulate(row.begin(), end, uint64_t{0}) > uint64_t{1} << count;
    };
    const size_t outside = samplesOutsideMedianInterval(count);
    EXPECT_EQ(missesTooOften(outside), count < samplesForInterval) << count;
    EXPECT_TRUE(missesTooOften(outside + 1)) << count;
  }
}

// From binomial sums in exact integers. 2^-count underflows a double for the last two.
TEST(Statistics, TheIntervalHoldsForLargeCounts) {
  EXPECT_EQ(samplesOutsideMedianInterval(1000), 468U);
  EXPECT_EQ(samplesOutsideMedianInterval(10000), 4901U);
  EXPECT_EQ(samplesOutsideMedianInterval(65536), 32516U);
}

TEST(Statistics, FiguresAreOrderedAndIgnoreTheOrderOfTheSamples) {
  std::mt19937 random(1);
  std::lognormal_distribution<double> duration(-10, 2);
  for (size_t count = 1; count < 100; ++count) {
    std::vector<double> samples(count);
    std::generate(samples.begin(), samples.end(), [&] { return duration(random); });
    const Summary a = summaryOf(samples);
    const double interval[] = {a.best, a.medianLow, a.median, a.medianHigh, a.worst};
    const double quantiles[] = {a.best, a.p10, a.median, a.p99, a.worst};
    EXPECT_TRUE(std::is_sorted(std::begin(interval), std::end(interval))) << count;
    EXPECT_TRUE(std::is_sorted(std::begin(quantiles), std::end(quantiles))) << count;
    std::shuffle(samples.begin(), samples.end(), random);
    const Summary b = summaryOf(samples);
    EXPECT_EQ(a.median, b.median);
    EXPECT_NEAR(a.mean, b.mean, 1e-12 * a.mean);
    EXPECT_NEAR(a.deviation, b.deviation, 1e-12 * a.worst);
  }
}

TEST(Statistics, PastTheCapacityMemoryIsBoundedAndEverySampleStillCounts) {
  SampleSet set(1000);
  const size_t before = heapAllocations;
  for (int value = 1; value <= 50000; ++value) {
    set.add(value);
  }
  const Summary summary = set.summarize();
  EXPECT_EQ(heapAllocations, before);
  EXPECT_EQ(set.thinned(SIZE_MAX).size(), 1000U);
  EXPECT_GT(heapAllocations, before) << "the counter must see the allocation in thinned()";
  EXPECT_EQ(summary.count, 50000U);
  EXPECT_EQ(summary.best, 1);
  EXPECT_EQ(summary.worst, 50000);
  EXPECT_DOUBLE_EQ(summary.mean, 25000.5);
  EXPECT_NEAR(summary.median, 25000, 2500);  // three standard errors of a subset of 1000
}

TEST(Statistics, ThinningKeepsTheOrderTaken) {
  SampleSet set;
  for (const double value : {8, 7, 6, 5, 4, 3, 2, 1}) {
    set.add(value);
  }
  EXPECT_EQ(set.thinned(4), (std::vector<double>{8, 6, 4, 2}));
  EXPECT_EQ(set.thinned(100).size(), 8U);
}

// One pass spends this budget on any machine, because a pass lasts until the clock ticks.
constexpr double spentAtOnce = 1e-12;
constexpr double neverSpent = 1e6;

Timing afterATick(double seconds) {
  for (const Clock::time_point start = Clock::now(); Clock::now() == start;) {
  }
  return {seconds};
}

using Passes = std::pair<size_t, size_t>;  // warm-ups and samples

Passes passesMade(const SamplingPlan& plan) {
  Passes made;
  const size_t warmups = warmUp(plan, [&] { ++made.first, afterATick(1); });
  const Samples samples = sample(plan, 1, [&] { return ++made.second, afterATick(1); });
  EXPECT_EQ(Passes(warmups, samples.seconds.count), made);
  return made;
}

TEST(Sampler, TheCommandLinesCountsBeatTheCasesAndAnyBudget) {
  Options options;
  options.quick = true;
  options.maxSeconds = spentAtOnce;
  for (const Passes& counts : {Passes{0, 1}, Passes{3, 7}, Passes{150, 500}}) {
    options.warmups = counts.first;
    options.iterations = counts.second;
    EXPECT_EQ(passesMade(planSampling(11, 13, options)), counts);
    EXPECT_EQ(passesMade(planSampling({}, {}, options)), counts);
  }
}

TEST(Sampler, ACasesCountsAreExactUnderTheDefaultBudget) {
  SamplingPlan plan = planSampling(120, 30, {});
  plan.budgetSeconds = spentAtOnce;
  EXPECT_EQ(passesMade(plan), Passes(120, 30));
}

TEST(Sampler, ACasesCountsGiveWayToABudgetThatTheUserChose) {
  Options options;
  options.maxSeconds = spentAtOnce;
  EXPECT_EQ(passesMade(planSampling(120, 30, options)), Passes(1, 1));
  options.maxSeconds = neverSpent;
  EXPECT_EQ(passesMade(planSampling(120, 30, options)), Passes(120, 30));

  Options quick;
  quick.quick = true;
  EXPECT_TRUE(planSampling(120, 30, quick).budgetEndsIterations);
  EXPECT_LT(planSampling({}, {}, quick).budgetSeconds, planSampling({}, {}, {}).budgetSeconds);
}

TEST(Sampler, WithoutCountsTheBudgetEndsBothLoops) {
  SamplingPlan plan = planSampling({}, {}, {});
  plan.budgetSeconds = spentAtOnce;
  EXPECT_EQ(passesMade(plan), Passes(1, 1));
  plan.budgetSeconds = neverSpent;
  EXPECT_EQ(warmUp(plan, [] {}), 100U);
}

// Only steadiness ends this plan.
const SamplingPlan untilSteady{0, std::nullopt, spentAtOnce, false, false};

TEST(Sampler, SteadyTimingsStopAtTenSamples) { EXPECT_EQ(passesMade(untilSteady), Passes(0, 10)); }

TEST(Sampler, NoisyTimingsGoOnUntilTheIntervalIsTight) {
  std::mt19937 random(2);
  std::uniform_real_distribution<double> seconds(0.8, 1.2);
  const Summary summary =
      sample(untilSteady, 1, [&] { return afterATick(seconds(random)); }).seconds;
  EXPECT_GT(summary.count, 200U);
  EXPECT_LE(summary.uncertainty(), 0.01);
  EXPECT_NEAR(summary.median, 1, 0.02);
}

TEST(Sampler, SteadyTimingsStillTakeATenthOfTheBudget) {
  const Clock::time_point start = Clock::now();
  sample({0, std::nullopt, 0.05, false, true}, 1, [] { return Timing{1}; });
  EXPECT_GE(Clock::now() - start, std::chrono::milliseconds(5));
}

TEST(Sampler, SteadinessNeedsSixSamplesWithinOnePercent) {
  EXPECT_FALSE(isSteady(summaryOf({100, 100, 100, 100, 100})));
  EXPECT_TRUE(isSteady(summaryOf({99.1, 100, 100, 100, 100, 100.9})));
  EXPECT_FALSE(isSteady(summaryOf({98.9, 100, 100, 100, 100, 101.1})));
}

TEST(Noise, IsOnlyWhatMayMoveTheFigureByATenth) {
  EXPECT_FALSE(isNoisy(summaryOf({100, 100.1}), 1));
  EXPECT_FALSE(isNoisy(summaryOf({91, 100, 100, 100, 100, 109}), 1));
  EXPECT_TRUE(isNoisy(summaryOf({89, 100, 100, 100, 100, 112}), 1));
  EXPECT_TRUE(isNoisy(summaryOf({1e-3}), 9));
  EXPECT_FALSE(isNoisy(summaryOf({1e-3}), 11));
}

TEST(Sampler, FiguresAreForOneOperationAndTheReportedSamplesAreBounded) {
  const Samples samples = sample({0, 1000, neverSpent}, 4, [] { return Timing{8, 2}; });
  EXPECT_EQ(samples.seconds.median, 2);
  EXPECT_EQ(samples.enqueueSeconds, 0.5);
  EXPECT_EQ(samples.thinnedSeconds, std::vector<double>(128, 2));
}

TEST(Sampler, ATimingThatIsNoDurationFailsTheCase) {
  const SamplingPlan plan{0, 3, neverSpent};
  for (const double bad : {-1e-9, std::nan(""), HUGE_VAL, -HUGE_VAL}) {
    EXPECT_THROW(sample(plan, 1, [&] { return Timing{bad}; }), Failure) << bad;
    EXPECT_THROW(sample(plan, 1, [&] { return Timing{1, bad}; }), Failure) << bad;
  }
}

TEST(Sampler, NothingIsAllocatedInsideTheLoops) {
  size_t passes = 0;
  size_t atFirstPass = 0;
  size_t atLastPass = 0;
  const auto pass = [&] {
    atLastPass = heapAllocations;
    atFirstPass = passes == 0 ? atLastPass : atFirstPass;
    ++passes;
    return afterATick(passes < 1000 ? static_cast<double>(1 + passes % 2 * 2) : 2);
  };
  const SamplingPlan pastTheCapacity{1000, 70000, neverSpent};
  warmUp(pastTheCapacity, pass);
  EXPECT_EQ(atLastPass, atFirstPass);
  for (const SamplingPlan& plan : {pastTheCapacity, untilSteady}) {
    passes = 0;
    sample(plan, 1, pass);
    EXPECT_GE(passes, 1000U);
    EXPECT_EQ(atLastPass, atFirstPass);
  }
}

}  // namespace
}  // namespace perf
