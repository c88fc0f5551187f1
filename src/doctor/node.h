// Checks the GPUs of a node, each in a process of its own, and sums up their findings.
#pragma once

#include <string>
#include <vector>

#include "doctor/health.h"

namespace perf::doctor {

struct CheckedGpu {
  int number;
  int exitCode;  // 0, 1 or 77
  // Both are empty if the GPU's process judged nothing. The checkup then has only its answer.
  Evidence file;
  Checkup checkup;
};

// Checks every GPU for --all-gpus, and otherwise the chosen one. Writes the file of --prometheus,
// even after a crash, so that an earlier pass does not stand. Returns the worst exit code.
int checkNode();

// Returns one line for each GPU, and then each finding once, with the GPUs that have it.
std::vector<std::string> nodeLines(const std::vector<CheckedGpu>& gpus);

// Returns the text for the textfile collector of Prometheus's node_exporter.
std::string prometheusText(const std::vector<CheckedGpu>& gpus, int exitCode);

}  // namespace perf::doctor
