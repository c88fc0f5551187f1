#include "doctor/node.h"

#include <deque>
#include <filesystem>
#include <map>

#include "doctor/gpu_process.h"
#include "doctor/result_text.h"
#include "doctor/text_file.h"
#include "machine/machine.h"
#include "output/console.h"
#include "output/result_file.h"
#include "perf/detail/text.h"
#include "perf/device.h"
#include "perf/errors.h"
#include "perf/options.h"
#include "perf/workload.h"
#include "run/failures.h"
#include "run/watchdog.h"

namespace perf::doctor {
namespace {

// The last value of a repeated option counts, so the command line only gains words. Each GPU gets
// a result file of its own, such as out-gpu0.json for out.json.
std::vector<std::string> commandFor(int gpu) {
  std::vector<std::string> words = options().commandLine;
  words.insert(words.end(), {"--gpu", std::to_string(gpu)});
  // A path such as /dev/null stays as it is, so that it is refused as it is for one GPU.
  std::error_code absent;
  if (std::filesystem::path file = options().jsonPath;
      options().allGpus && file.has_filename() && !std::filesystem::is_other(file, absent)) {
    file.replace_filename(format("%s-gpu%d%s", file.stem().c_str(), gpu, file.extension().c_str()));
    words.insert(words.end(), {"--json", file.string()});
  }
  return words;
}

// The process has printed the cause already.
struct BadUsageOfChild {};

// The exit code has the last word, because a process can still fail after it has judged its GPU.
CheckedGpu outcomeOf(int number, const GpuProcess::Ending& ending, const Bounds& bounds) {
  if (ending.exitCode == exitUsage) {
    throw BadUsageOfChild();
  }
  const bool isFine = ending.exitCode == exitPassed || ending.exitCode == exitSkipped;
  CheckedGpu gpu{number, isFine ? ending.exitCode : exitFailed, {}, {}};
  // A process that was killed may have sent only a part of its result.
  if (ending.resultText.rfind("]\n}\n") != std::string::npos) {
    gpu.file = evidenceIn(ending.resultText);
    gpu.checkup = examine(gpu.file, bounds);
  }
  if (!isFine && gpu.checkup.verdict != "bad") {
    gpu.checkup.verdict = "bad";
    gpu.checkup.answer =
        ending.error.empty() ? "Its check did not finish." : oneLine(ending.error) + ".";
  } else if (gpu.checkup.verdict.empty()) {
    gpu.checkup.verdict = gpu.exitCode == exitPassed ? "ok" : "undecided";
  }
  return gpu;
}

// The GPUs burn at once, as the node's cooling and supply must bear. They are then checked in
// turn, because they may share a link, and each opens the others to copy to them.
std::vector<CheckedGpu> checkGpus(int first, int count, const Bounds& bounds) {
  // A process's own watchdog should end it long before this.
  const double limitSeconds =
      1.2 * options().burnSeconds.value_or(0) + 2 * options().timeoutSeconds + gpuOrCpu(20, 1);
  std::deque<GpuProcess> waiting;
  std::vector<CheckedGpu> gpus;
  const auto finishAll = [&] {
    for (; !waiting.empty(); waiting.pop_front()) {
      const int number = first + static_cast<int>(gpus.size());
      gpus.push_back(outcomeOf(number, waiting.front().finish(), bounds));
    }
  };
  for (int gpu = first; gpu < first + count; ++gpu) {
    const bool asks =
        waiting.emplace_back(commandFor(gpu), /*isShown=*/!options().allGpus, limitSeconds)
            .waitForRequest()
            .has_value();
    if (!asks && waiting.size() == 1) {
      finishAll();
    }
  }
  for (GpuProcess& process : waiting) {
    if (process.waitForRequest() == Stage::burn) {
      process.proceed();
    }
  }
  for (GpuProcess& process : waiting) {
    process.waitForRequest();
  }
  finishAll();
  return gpus;
}

std::string listOf(const std::vector<CheckedGpu>& gpus, int exitCode, const std::string& answer) {
  std::string numbers;
  for (const CheckedGpu& gpu : gpus) {
    if (gpu.exitCode == exitCode && (answer.empty() || gpu.checkup.answer == answer)) {
      numbers += (numbers.empty() ? "" : ", ") + std::to_string(gpu.number);
    }
  }
  return numbers;
}

int worstCodeOf(const std::vector<CheckedGpu>& gpus) {
  return !listOf(gpus, exitFailed, "").empty()    ? exitFailed
         : !listOf(gpus, exitSkipped, "").empty() ? exitSkipped
                                                  : exitPassed;
}

void printNode(const std::vector<CheckedGpu>& gpus) {
  if (options().display && !options().smoke) {
    printLine(format("%s on %s", options().program.c_str(), oneLine(hostName()).c_str()));
    for (const std::string& line : nodeLines(gpus)) {
      printLine(line);
    }
  }
  const char* passed = options().smoke ? "The self-test passed on" : "Nothing is bad on";
  for (const auto& [code, finding] :
       {std::pair(exitPassed, passed), std::pair(exitSkipped, "Could not judge"),
        std::pair(exitFailed, "Something is bad on")}) {
    if (const std::string numbers = listOf(gpus, code, ""); !numbers.empty()) {
      printLine(format("%s GPU %s.", finding, numbers.c_str()));
    }
  }
  std::string reasons;
  for (const CheckedGpu& gpu : gpus) {
    const std::string reason =
        " GPU " + listOf(gpus, exitFailed, gpu.checkup.answer) + ": " + gpu.checkup.answer;
    reasons += gpu.exitCode == exitFailed && reasons.find(reason) == reasons.npos ? reason : "";
  }
  if (!reasons.empty()) {
    printFailed(reasons.substr(1));
  } else if (worstCodeOf(gpus) == exitPassed) {
    printPassed();
  } else {
    printLine("SKIPPED: not every GPU could be judged");
  }
}

void refuseBadUsage() {
  if (options().allGpus && options().device != 0) {
    throw UsageError("Bad gpuDevice argument: --gpu does not go with --all-gpus");
  }
  if (options().allGpus && isStandardOutput(options().jsonPath)) {
    throw UsageError(
        "Bad json argument: --all-gpus writes a file for each GPU, so it needs a path");
  }
}

}  // namespace

int checkNode() {
  const FailuresThrow failuresThrow;
  ignoreWriteSignals();
  std::optional<ResultFile> metrics;
  const auto save = [&](const std::vector<CheckedGpu>& gpus, int exitCode) {
    try {
      if (metrics) {
        metrics->write(prometheusText(gpus, exitCode), /*hasFigures=*/false);
      }
      return exitCode;
    } catch (const OutputError& error) {
      printError(stderr, error.what());
      return exitFailed;
    }
  };
  try {
    if (!options().prometheusPath.empty()) {
      metrics.emplace(ResultPath{options().prometheusPath, false, "prometheus"});
    }
    refuseBadUsage();
    const Bounds bounds(options());
    const Watchdog watchdog(options().timeoutSeconds, [&](const std::string& reason, bool hung) {
      save({}, hung ? exitFailed : exitSkipped);
      printFailed(reason);
    });
    const std::vector<CheckedGpu> gpus =
        checkGpus(options().device, options().allGpus ? deviceCount() : 1, bounds);
    if (options().allGpus) {
      printNode(gpus);
    }
    return save(gpus, worstCodeOf(gpus));
  } catch (const UsageError& error) {
    printUsageError(error.what());
    return save({}, exitUsage);
  } catch (const BadUsageOfChild&) {
    return save({}, exitUsage);
  } catch (...) {
    printFailed(describeThrown());
    return save({}, exitFailed);
  }
}

}  // namespace perf::doctor
