#include "output/result_line.h"

#include <fmt/core.h>

namespace perf {

std::string caseLabel(const std::string& program, int index) {
  return fmt::format("{}[{}]", program, index);
}

std::string bannerLine(const Options& options, const Hardware& hardware) {
  const char* legend = options.smoke
                           ? "A self-test. Each kind of case runs once, and nothing is timed."
                           : "Medians. GB is 1e9 bytes. Bytes count once; cases named traffic "
                             "count read plus written. An interval covers this process alone; "
                             "compare runs with hipperf ab.";
  return fmt::format("# {} on device {}: {}, {}\n# {}", options.program, hardware.id, hardware.name,
                     hardware.pciAddress, legend);
}

std::string smokeLine(const std::string& program, const Result& result,
                      const ColumnWidths& widths) {
  return fmt::format("{:<{}}  {:<{}}  passed{}", caseLabel(program, result.index), widths.label,
                     result.name, widths.name, result.verified ? "" : "  unverified");
}

// The first eight fields are always there, with "-" for a figure that the case does not have.
std::string resultLine(const std::string& program, const Result& result,
                       const ColumnWidths& widths) {
  const Summary& seconds = result.seconds;
  const std::string bandwidth = result.traffic.bytes == 0
                                    ? "-    -"
                                    : fmt::format("{:.{}f} GB/s", result.bytesPerSecond() / 1e9,
                                                  result.bytesPerSecond() < 1e8 ? 5 : 2);
  const std::string uncertainty =
      seconds.count > 1 ? fmt::format("+-{:.1f}%", 100 * seconds.uncertainty()) : "-";
  std::string line =
      fmt::format("{:<{}}  {:<{}}  {:11.3f} us  {:>13}  {:>7}  n={:<5}",
                  caseLabel(program, result.index), widths.label, result.name, widths.name,
                  seconds.median * 1e6, bandwidth, uncertainty, seconds.count);
  if (result.limit) {
    line += fmt::format("  {:3.0f}% of {}",
                        100 * result.bytesPerSecond() / result.limit->bytesPerSecond,
                        result.limit->name);
  }
  if (result.enqueueSeconds) {
    line += fmt::format("  enqueue_us={:.3f}", *result.enqueueSeconds * 1e6);
  }
  for (const Metric& metric : result.metrics) {
    line += fmt::format("  {}={:.6g}", metric.name, metric.value);
  }
  for (const std::string& flag : result.flags) {
    line += "  " + flag;
  }
  return line.substr(0, line.find_last_not_of(' ') + 1);
}

}  // namespace perf
