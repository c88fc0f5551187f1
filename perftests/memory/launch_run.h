// Times kernels as the original programs did: a run of launches, and then one wait.
#pragma once

#include <algorithm>

#include "perf/perf.h"

// One sample is `launches` calls and a wait for the device. The figures are for one launch.
template <typename Launch>
void timeLaunchRun(perf::Case& c, size_t launches, Launch launch) {
  const size_t onGpu = perf::options().quick ? std::min<size_t>(launches, 20) : launches;
  launches = perf::repeats(perf::gpuOrCpu(onGpu, 1));
  c.setOperationsPerCall(launches);
  c.timeOnHost([&] {
    for (size_t done = 0; done < launches; ++done) {
      launch();
    }
    HIPCHECK(hipDeviceSynchronize());
  });
}
