// Writes the doctor's table for a whole node.
#include <algorithm>

#include "doctor/node.h"
#include "doctor/text_file.h"
#include "perf/detail/text.h"

namespace perf::doctor {
namespace {

// The checks whose figures stand in the table, where a GPU has them.
constexpr const char* columnChecks[] = {"memory-read", "link-to-gpu", "memory-test", "fp32",
                                        "burn"};

std::vector<std::string> tableOf(const std::vector<CheckedGpu>& gpus) {
  std::vector<std::string> lines(1 + gpus.size());
  const auto addColumn = [&](const std::string& title, const auto& cellOf) {
    lines[0] += title;
    for (size_t place = 0; place < gpus.size(); ++place) {
      const std::string cell = cellOf(gpus[place]);
      lines[place + 1] += cell.empty() ? "-" : cell;
    }
    size_t width = 0;
    for (const std::string& line : lines) {
      width = std::max(width, line.size() + 2);
    }
    for (std::string& line : lines) {
      line.resize(width, ' ');
    }
  };
  addColumn("verdict", [](const CheckedGpu& gpu) { return gpu.checkup.verdict; });
  addColumn("GPU", [](const CheckedGpu& gpu) { return std::to_string(gpu.number); });
  addColumn("address", [](const CheckedGpu& gpu) { return gpu.file.text("device/pci_address"); });
  for (const char* name : columnChecks) {
    const auto hasIt = std::find_if(gpus.begin(), gpus.end(),
                                    [&](const CheckedGpu& gpu) { return gpu.checkup.find(name); });
    if (hasIt != gpus.end()) {
      addColumn(hasIt->checkup.find(name)->title, [&](const CheckedGpu& gpu) {
        const Check* check = gpu.checkup.find(name);
        return check != nullptr ? check->finding.figure : "";
      });
    }
  }
  return lines;
}

// A text for one GPU or several, of which the first line follows their numbers.
struct Remark {
  std::string verdict;
  std::vector<std::string> lines;
  std::string numbers = {};
};

std::vector<Remark> remarksOn(const CheckedGpu& gpu) {
  std::vector<Remark> remarks;
  for (const auto& [name, title, finding] : gpu.checkup.checks) {
    if (!finding.cause.empty()) {
      const std::string head = title + ": " + finding.figure + "; expected " + finding.expected;
      remarks.push_back({finding.verdict, {head, finding.cause, finding.advice}});
    }
  }
  if (gpu.checkup.verdict == "undecided" && !gpu.checkup.answer.empty()) {
    remarks.push_back({"unknown", {gpu.checkup.answer}});
  }
  return remarks;
}

}  // namespace

std::vector<std::string> nodeLines(const std::vector<CheckedGpu>& gpus) {
  std::vector<Remark> remarks;
  for (const CheckedGpu& gpu : gpus) {
    for (const Remark& own : remarksOn(gpu)) {
      const auto same = std::find_if(remarks.begin(), remarks.end(),
                                     [&](const Remark& other) { return other.lines == own.lines; });
      std::string& numbers = (same != remarks.end() ? *same : remarks.emplace_back(own)).numbers;
      numbers += (numbers.empty() ? "" : ", ") + std::to_string(gpu.number);
    }
  }
  std::vector<std::string> lines = tableOf(gpus);
  for (const char* verdict : {"bad", "unknown", "warn"}) {
    for (const Remark& remark : remarks) {
      for (size_t line = 0; remark.verdict == verdict && line < remark.lines.size(); ++line) {
        const std::string head =
            line == 0 ? format("%-7s  GPU %s: ", verdict, remark.numbers.c_str()) : "         ";
        lines.push_back(head + remark.lines[line]);
      }
    }
  }
  for (std::string& line : lines) {
    line = oneLine(line.substr(0, line.find_last_not_of(' ') + 1));
  }
  return lines;
}

}  // namespace perf::doctor
