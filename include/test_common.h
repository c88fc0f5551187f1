// What a program written for the original harness expects: parseStandardArguments, the globals that
// it sets, and the classic macros. A program that includes perf/perf.h needs none of this file.
#pragma once

#include <hip/hip_runtime.h>
#include <unistd.h>

#include <cassert>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

#include "perf/check.h"
#include "perf/detail/text.h"
#include "perf/options.h"

extern size_t N;
extern int iterations;
extern unsigned blocksPerCU;
extern unsigned threadsPerBlock;
extern int p_gpuDevice;
extern int p_tests;
extern unsigned p_verbose;
extern int debug_test;
extern char memsetval;
extern char memsetD8val;
extern short memsetD16val;
extern int memsetD32val;
extern unsigned textureFilterMode;

// HipTest::parseStandardArguments is declared in perf/options.h.
namespace HipTest {

// These return 1 and set `output` if the text is valid. Otherwise they return 0 and leave it alone.
int parseSize(const char* text, size_t* output);
int parseInt(const char* text, int* output);
int parseUInt(const char* text, unsigned* output);

// Returns enough blocks for n threads, but no more than `blocksPerCU` for each compute unit.
unsigned setNumBlocks(unsigned blocksPerCU, unsigned threadsPerBlock, size_t n);

// get_time reads a monotonic clock in microseconds. elapsed_time returns the milliseconds between
// two such readings.
long long get_time();
double elapsed_time(long long start, long long stop);

void reportPassed();

}  // namespace HipTest

inline int hip_skip_retcode() { return perf::exitSkipped; }

// These macros are plain blocks and not do-while statements, because the original programs leave
// out the semicolon after some of them.
#define passed()               \
  {                            \
    ::HipTest::reportPassed(); \
    return 0;                  \
  }
#define failed(...) \
  { ::perf::fail(::perf::format(__VA_ARGS__)); }
#define warn(...) \
  { ::perf::printWarning(::perf::format(__VA_ARGS__)); }
#define HIPASSERT(condition)                                          \
  {                                                                   \
    if (!(condition)) {                                               \
      failed("assertion %s at %s:%d", #condition, __FILE__, __LINE__) \
    }                                                                 \
  }
#define HIPCHECK_API(call, expected) \
  { ::perf::checkHip((call), #call, __FILE__, __LINE__, (expected)); }
