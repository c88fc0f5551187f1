// Everything that a benchmark needs (docs/writing-benchmarks.md). It leaves out test_common.h,
// whose stream headers cost a GPU compiler a second for each file.
#pragma once

#include "perf/array.h"
#include "perf/buffer.h"
#include "perf/capabilities.h"
#include "perf/case.h"
#include "perf/detail/direction.h"
#include "perf/detail/parallel.h"
#include "perf/detail/progress.h"
#include "perf/detail/text.h"
#include "perf/device.h"
#include "perf/handles.h"
#include "perf/options.h"
#include "perf/suite.h"
#include "perf/units.h"
#include "perf/verify.h"
#include "perf/workload.h"
#include "timer.h"
