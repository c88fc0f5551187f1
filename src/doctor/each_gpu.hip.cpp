// Runs a program on every GPU. Each gets a process, because a binding to a NUMA node is permanent.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <map>

#include "output/console.h"
#include "output/result_file.h"
#include "perf/detail/checkup.h"
#include "perf/detail/text.h"
#include "perf/device.h"
#include "perf/errors.h"
#include "perf/options.h"
#include "run/failures.h"

namespace perf {
namespace {

// The last value of a repeated option counts, so the command line only gains words.
std::vector<std::string> commandFor(int gpu) {
  std::vector<std::string> words = options().commandLine;
  words.insert(words.end(), {"--gpu", std::to_string(gpu)});
  // A path such as /dev/null stays as it is, so that it is refused as it is for one GPU.
  std::error_code absent;
  if (std::filesystem::path file = options().jsonPath;
      file.has_filename() && !std::filesystem::is_other(file, absent)) {
    file.replace_filename(format("%s-gpu%d%s", file.stem().c_str(), gpu, file.extension().c_str()));
    words.insert(words.end(), {"--json", file.string()});
  }
  return words;
}

// A process that dies of a signal counts as failed.
int exitCodeOfCopy(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  std::transform(words.begin(), words.end(), arguments.begin(),
                 [](std::string& word) { return word.data(); });
  const pid_t parent = getpid();
  const pid_t process = fork();
  if (process == 0) {
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent) {
      execv("/proc/self/exe", arguments.data());
    }
    _exit(exitFailed);
  }
  int status = 0;
  if (process < 0 || waitpid(process, &status, 0) < 0) {
    throw Failure(format("cannot run a process for the GPU: %s", std::strerror(errno)));
  }
  if (WIFSIGNALED(status)) {
    printError(stdout, format("the check died of a signal: %s", strsignal(WTERMSIG(status))));
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : exitFailed;
}

int checkEachGpu() {
  std::map<int, std::string> gpusByCode;
  for (int gpu = 0; gpu < deviceCount(); ++gpu) {
    const int code = exitCodeOfCopy(commandFor(gpu));
    if (code == exitUsage) {
      return code;
    }
    std::string& gpus = gpusByCode[code == exitPassed || code == exitSkipped ? code : exitFailed];
    gpus += (gpus.empty() ? "" : ", ") + std::to_string(gpu);
    printLine("");
  }
  const char* passed = options().smoke ? "The self-test passed on" : "Nothing is bad on";
  for (const auto& [code, finding] :
       {std::pair(exitPassed, passed), std::pair(exitSkipped, "Could not judge"),
        std::pair(exitFailed, "Something is bad on")}) {
    if (gpusByCode.count(code) > 0) {
      printLine(format("%s GPU %s.", finding, gpusByCode[code].c_str()));
    }
  }
  return gpusByCode.count(exitFailed) > 0    ? exitFailed
         : gpusByCode.count(exitSkipped) > 0 ? exitSkipped
                                             : exitPassed;
}

}  // namespace

int runOnEachGpu() {
  if (options().device != 0) {
    printUsageError("Bad gpuDevice argument: --gpu does not go with --all-gpus");
    return exitUsage;
  }
  if (isStandardOutput(options().jsonPath)) {
    printUsageError("Bad json argument: --all-gpus writes a file for each GPU, so it needs a path");
    return exitUsage;
  }
  const FailuresThrow failuresThrow;
  try {
    return checkEachGpu();
  } catch (...) {
    printFailed(describeThrown());
    return exitFailed;
  }
}

}  // namespace perf
