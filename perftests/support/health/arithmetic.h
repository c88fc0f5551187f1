// Runs arithmetic with known results on every compute unit, for hipPerfCompute and the doctor.
//
// Threads stay on their unit and take turns from one common counter. A slow unit therefore gets
// fewer turns, and the counts give each unit's rate without a timer of its own. A turn is a few
// chains of fused multiply-adds, whose results the host has worked out to the last bit.
#pragma once

#include <hipperf/compute.h>

#include <cmath>
#include <cstring>
#include <numeric>

#include "perf/perf.h"

namespace health {

constexpr unsigned chainCount = 8;
constexpr unsigned stepsPerLoop = 32;
constexpr unsigned startCount = 32;  // Turns begin with this many different values.
constexpr unsigned arithmeticThreads = perf::gpuOrCpu(256, 8);

// The record in device memory to which the threads report. A unit's number is the index.
struct Tally {
  unsigned long long turnsTaken;
  unsigned long long turns[perf::platform::unitNumbers];
  unsigned wrongTurns[perf::platform::unitNumbers];
};

// A factor beyond -1 keeps any error alive until the chain ends.
template <typename Real>
__host__ __device__ uint64_t digestOfTurn(unsigned start, unsigned loops, Real factor, Real term) {
  Real values[chainCount];
  for (unsigned chain = 0; chain < chainCount; ++chain) {
    values[chain] = static_cast<Real>(start * chainCount + chain + 1);
  }
#pragma unroll 1
  for (unsigned loop = 0; loop < loops; ++loop) {
#pragma unroll
    for (unsigned step = 0; step < stepsPerLoop * chainCount; ++step) {
      Real& value = values[step % chainCount];
      value = perf::platform::multiplyAdd(value, factor, term);
    }
  }
  uint64_t digest = 0;
  for (const Real value : values) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    digest = digest * 31 + bits;
  }
  return digest;
}

template <typename Real>
struct Turns {
  Real factor = static_cast<Real>(-1.00003173828519);
  Real term = static_cast<Real>(0.7310585786300049);
  unsigned loops;  // in one turn
  unsigned mostForOneThread;
  unsigned long long count;
  const uint64_t* digests;  // by start
};

template <typename Real>
__global__ void takeTurns(Turns<Real> turns, Tally* tally) {
  unsigned taken = 0;
  for (; taken < turns.mostForOneThread; ++taken) {
    const unsigned long long turn = atomicAdd(&tally->turnsTaken, 1ULL);
    if (turn >= turns.count) {
      break;
    }
    const auto start = static_cast<unsigned>(turn % startCount);
    if (digestOfTurn(start, turns.loops, turns.factor, turns.term) != turns.digests[start]) {
      atomicAdd(&tally->wrongTurns[perf::platform::unitNumber()], 1U);
    }
  }
  atomicAdd(&tally->turns[perf::platform::unitNumber()], static_cast<unsigned long long>(taken));
}

inline void verifyTally(const Tally& tally, unsigned long long expectedTurns) {
  std::string units;
  int count = 0;
  for (unsigned unit = 0; unit < perf::platform::unitNumbers; ++unit) {
    if (tally.wrongTurns[unit] > 0 && count++ < 4) {
      units += perf::format("%s%u (%u of %llu)", count > 1 ? ", " : "", unit,
                            tally.wrongTurns[unit], tally.turns[unit]);
    }
  }
  if (count > 0) {
    perf::failVerification("compute unit %s%s gave wrong results", units.c_str(),
                           count > 4 ? perf::format(" and %d more", count - 4).c_str() : "");
  }
  const auto turns = std::accumulate(std::begin(tally.turns), std::end(tally.turns), 0ULL);
  if (turns != expectedTurns) {
    perf::failVerification("%llu of %llu results were computed", turns, expectedTurns);
  }
}

// `unitLimit` is the most operations that one unit can do in a second, or 0 if that is not known.
inline void addUnitMetrics(perf::Case& c, const Tally& tally, double perSecond, double unitLimit) {
  std::vector<std::pair<double, unsigned>> units;
  double total = 0;
  for (unsigned unit = 0; unit < perf::platform::unitNumbers; ++unit) {
    if (tally.turns[unit] > 0) {
      total += units.emplace_back(tally.turns[unit], unit).first;
    }
  }
  std::sort(units.begin(), units.end());
  const auto [least, slowest] = units.front();
  c.addMetric("teraflops", perSecond / 1e12, "TFLOP/s", perf::Better::higher);
  c.addMetric("units", static_cast<double>(units.size()));
  c.addMetric("slowest_unit", slowest);
  c.addMetric("slowest_of_median_percent", 100 * least / units[units.size() / 2].first);
  if (unitLimit > 0) {
    c.addMetric("limit_percent", 100 * perSecond / unitLimit / perf::device().computeUnits);
    c.addMetric("slowest_of_limit_percent", 100 * perSecond * least / total / unitLimit);
  }
}

template <typename Real>
void measureArithmetic(perf::Case& c) {
  const perf::Device& device = perf::device();
  const perf::platform::Lanes known = perf::platform::lanesOf(device.architecture, device.name);
  const int lanes = sizeof(Real) == sizeof(float) ? known.fp32 : known.fp64;
  const unsigned blocksPerUnit =
      perf::gpuOrCpu(device.properties.maxThreadsPerMultiProcessor / arithmeticThreads, 1);
  const unsigned blocks = device.computeUnits * perf::smokeOr(1, blocksPerUnit);

  // A launch takes about 20 million cycles, however many lanes there are.
  const unsigned turnsForOneThread = perf::smokeOr(1, perf::gpuOrCpu(80, 2));
  Turns<Real> turns{};
  turns.loops = perf::smokeOr(1, perf::gpuOrCpu(std::max(lanes / 2, 1), 1));
  turns.count = 1ULL * blocks * arithmeticThreads * turnsForOneThread;
  // On the host platform the threads run one by one, so the first would take all the turns.
  turns.mostForOneThread = perf::smokeOr(1, perf::gpuOrCpu(UINT32_MAX, turnsForOneThread));

  uint64_t digests[startCount];
  for (unsigned start = 0; start < startCount; ++start) {
    digests[start] = digestOfTurn(start, turns.loops, turns.factor, turns.term);
  }
  const perf::Allocation digestsOnDevice(perf::Memory::device, sizeof digests);
  HIPCHECK(hipMemcpy(digestsOnDevice.data(), digests, sizeof digests, hipMemcpyHostToDevice));
  turns.digests = digestsOnDevice.data<uint64_t>();

  const perf::Allocation onDevice(perf::Memory::device, sizeof(Tally));
  HIPCHECK(hipMemset(onDevice.data(), 0, sizeof(Tally)));
  const perf::Stream stream;
  Tally tally{};
  unsigned long long launches = 0;
  // The warm-up's results count too, so nothing is cleared after it.
  c.expect([] {},
           [&] {
             HIPCHECK(hipMemcpy(&tally, onDevice.data(), sizeof tally, hipMemcpyDeviceToHost));
             verifyTally(tally, launches * turns.count);
           });
  c.setBatch(1);
  c.timeOn(stream, [&] {
    HIPCHECK(hipMemsetAsync(onDevice.data(), 0, sizeof tally.turnsTaken, stream));
    HIP_LAUNCH(takeTurns<Real>, blocks, arithmeticThreads, stream, turns, onDevice.data<Tally>());
    ++launches;
  });
  // A fused multiply-add counts as two operations.
  const double operations =
      2.0 * static_cast<double>(turns.count) * turns.loops * stepsPerLoop * chainCount;
  addUnitMetrics(c, tally, operations / c.result().seconds.median,
                 2.0 * lanes * device.properties.clockRate * 1e3);
}

}  // namespace health
