// Writes the doctor's findings in Prometheus's text format.
#include <ctime>
#include <map>

#include "doctor/node.h"
#include "doctor/text_file.h"
#include "perf/detail/text.h"

namespace perf::doctor {
namespace {

std::string labelOf(const char* name, const std::string& value) {
  std::string text = format("%s=\"", name);
  for (const char letter : oneLine(value)) {
    text.append(letter == '"' || letter == '\\' ? "\\" : "").push_back(letter);
  }
  return text + "\"";
}

class Gauges {
 public:
  // Leaves out a value that is not known.
  void add(const std::string& name, const char* help, const std::string& labels, double value) {
    if (known(value)) {
      const char* full = name.c_str();
      std::string& text = texts_[name];
      text += text.empty() ? format("# HELP %s %s\n# TYPE %s gauge\n", full, help, full) : "";
      text += name + (labels.empty() ? "" : "{" + labels + "}") + format(" %.15g\n", value);
    }
  }

  std::string text() const {
    std::string all;
    for (const auto& [name, own] : texts_) {
      all += own;
    }
    return all;
  }

 private:
  std::map<std::string, std::string> texts_;  // The lines of one metric must stand together.
};

// A higher number is worse, so that one comparison makes an alert.
double levelOf(const std::string& verdict) {
  return verdict == "ok" ? 0 : verdict == "warn" ? 1 : verdict == "bad" ? 3 : 2;
}

void addGpu(Gauges& gauges, const CheckedGpu& gpu) {
  const std::string labels = labelOf("gpu", std::to_string(gpu.number)) + "," +
                             labelOf("uuid", gpu.file.text("device/uuid"));
  gauges.add("hipperf_gpu_verdict", "The GPU is 0 ok, 1 warn, 2 undecided or 3 bad.", labels,
             levelOf(gpu.checkup.verdict));
  for (const Check& check : gpu.checkup.checks) {
    gauges.add("hipperf_gpu_check_verdict", "The check is 0 ok, 1 warn, 2 unknown or 3 bad.",
               labels + "," + labelOf("check", check.name), levelOf(check.finding.verdict));
  }
  for (const Row& row : gpu.file.rows) {
    const std::string ofCase = labels + "," + labelOf("case", row.name);
    gauges.add("hipperf_gpu_operation_seconds", "The time of one operation of a case.", ofCase,
               row.nanoseconds / 1e9);
    gauges.add("hipperf_gpu_bytes_per_second", "The bandwidth of a case.", ofCase,
               row.bytesPerSecond);
    gauges.add("hipperf_gpu_flops", "The floating-point operations of a case in a second.", ofCase,
               row.metric("teraflops") * 1e12);
    gauges.add("hipperf_gpu_memory_tested_ratio", "The share of the memory that was tested.",
               labels, row.metric("tested_percent") / 100);
  }
}

}  // namespace

std::string prometheusText(const std::vector<CheckedGpu>& gpus, int exitCode) {
  Gauges gauges;
  gauges.add("hipperf_node_exit_code", "The doctor's exit code: 0 passed, 1 bad, 77 not judged.",
             "", exitCode);
  gauges.add("hipperf_node_gpus", "The number of GPUs that were checked.", "",
             static_cast<double>(gpus.size()));
  gauges.add("hipperf_node_check_timestamp_seconds", "When the check ended.", "",
             static_cast<double>(std::time(nullptr)));
  for (const CheckedGpu& gpu : gpus) {
    addGpu(gauges, gpu);
  }
  return gauges.text();
}

}  // namespace perf::doctor
