#include "perf/suite.h"

#include <fstream>
#include <set>

#include "cli/selection.h"
#include "machine/device_code.h"
#include "machine/launcher.h"
#include "machine/libraries.h"
#include "machine/machine.h"
#include "machine/topology.h"
#include "measure/partner.h"
#include "output/console.h"
#include "output/privacy.h"
#include "perf/capabilities.h"
#include "perf/check.h"
#include "perf/detail/text.h"
#include "perf/device.h"
#include "perf/handles.h"
#include "run/classic_context.h"
#include "run/conclusion.h"
#include "run/failures.h"
#include "run/kept_memory.h"
#include "run/runner.h"
#include "run/server.h"
#include "run/watchdog.h"

namespace perf {
namespace {

using Declare = std::function<void(Suite&)>;

struct Program {
  // It has a value only for a program that prints its own lines. Any other gets the common lines.
  std::optional<Banner> originalBanner;
  Declare declare;
  Conclude conclude = nullptr;
};

// The suite for the first call of `declare`. It collects the names of the cases and runs none.
class Catalogue : public Suite {
 public:
  std::optional<Result> run(const Name& name, const std::function<void(Case&)>& /*body*/) override {
    if (!known_.insert(name.text()).second) {
      throw Failure("two cases are named " + name.text());
    }
    cases.push_back(name);
    return std::nullopt;
  }
  bool measuring() const override { return false; }
  void print(const std::string& /*line*/) override {}
  void setHeading(const std::string& /*heading*/) override {}
  void fail(const std::string& /*name*/, const std::string& /*reason*/) override {}
  bool usesSizes() const { return usesSizes_; }

  std::vector<Name> cases;

 private:
  std::set<std::string> known_;
};

bool bindNear(const Device& device) {
  const std::optional<std::string> obstacle =
      device.numaNode ? bindToNumaNode(*device.numaNode) : "the machine does not say which that is";
  if (obstacle) {
    printNote("not bound to the device's NUMA node: " + *obstacle);
  }
  return !obstacle;
}

Context describeProgram() {
  Context context;
  context.platform = platform::name;
  context.program = options().program;
  context.commandLine = shownCommandLine(options().commandLine);
  return context;
}

Context openDevice(bool skipIfTaken) {
  Context context = describeProgram();
  context.device = device();
  context.machine = describeMachine(platform::systemRoot());
  context.numaBound = bindNear(device());
  if (skipIfTaken) {
    selectOrSkip(device().id);
  } else {
    HIPCHECK(hipSetDevice(device().id));
  }
  if (const std::optional<std::string> reason = whyNoKernelRunsOn(device().id)) {
    fail(*reason);
  }
  HIPCHECK(hipDriverGetVersion(&context.driverVersion));
  HIPCHECK(hipRuntimeGetVersion(&context.runtimeVersion));
  context.headerVersion = platform::headerVersion;
  context.date = currentDate();
  context.host = hostName();
  context.rank = launcherRank();
  context.quick = options().quick;
  context.smoke = options().smoke;
  context.deviceCount = deviceCount();
  context.runtimeLibrary = loadedLibrary(platform::runtimeLibrary);
  context.libraries = loadedLibraries();
  context.environment = runtimeEnvironment();
  context.builtFor = builtArchitectures();
  if (!context.build.optimized && !options().smoke) {
    printWarning(
        "this program was built without optimization, so its figures are too slow. Configure "
        "with -DCMAKE_BUILD_TYPE=Release");
  }
  if (!platform::isGpu) {
    printNote(options().smoke
                  ? "this is the host platform: the cases run on the CPU, not on a GPU"
                  : "this is the host platform: the figures are the CPU's, not a GPU's");
  }
  return context;
}

Advice withheld(const Advice& advice) {
  Advice empty{advice.question, advice.rule};
  empty.answers = {"The answer is withheld, because the GPU was shared or throttled."};
  return empty;
}

int listOrMeasure(RunLog& log, const Program& program) {
  const auto& [originalBanner, declare, conclude] = program;
  Catalogue catalogue;
  declare(catalogue);
  if (!options().sizes.empty() && !catalogue.usesSizes()) {
    throw UsageError("Bad sizes argument: --sizes does not apply, as this program has no sizes");
  }
  const std::vector<int> selected = selectCases(catalogue.cases, options());
  if (options().list) {
    log.saveCatalogue(describeProgram(), catalogue.cases, selected);
    // The list is printed in one write, so that `--list | head` seldom meets a closed pipe.
    std::string lines;
    for (const int index : selected) {
      lines += format("\n%4d  %s", index, catalogue.cases[index].text().c_str());
    }
    printLine(lines.substr(1));
    return exitPassed;
  }

  std::vector<Unmeasured> pending;
  for (const int index : options().smoke || isRunInRounds() ? selected : std::vector<int>()) {
    const Name& name = catalogue.cases[index];
    pending.push_back({name.text(), index, "the run ended before this case did", name.axes()});
  }
  const bool isCheckup = conclude != nullptr;
  Context context = openDevice(/*skipIfTaken=*/isCheckup);
  DisturbanceWatch watch(context, /*countErrors=*/isCheckup);
  log.start(context, std::move(pending));
  // An original program's lines all hold figures, so its self-test has the common lines.
  const bool originalLines = originalBanner && !options().smoke;
  Runner runner(log, watch, catalogue.cases, selected, originalLines);
  if (!originalLines) {
    runner.printCommon(bannerLine(options(), device()));
  } else if (*originalBanner != nullptr) {
    runner.print((*originalBanner)(device()));
  }
  {
    const KeptMemory keptMemory{};
    declare(runner);
  }
  runner.flagLastColdCases();
  runner.checkCleanUp();
  if (isCheckup && !options().smoke) {
    conclude(log);
  } else if (isCheckup) {
    printNote("a self-test does not judge the GPU's health; run without --smoke for that");
  }
  return log.finish();
}

int runUnderWatchdog(const Program& program) {
  if (options().commandLine.empty()) {
    fail("the program must call HipTest::parseStandardArguments before it runs its suite");
  }
  RunLog log(options());
  const Watchdog watchdog(options().timeoutSeconds, [&](const std::string& reason, bool hung) {
    log.abandon(reason, hung);
    if (hung) {
      printError(stdout, "TEST FAILED");
    }
  });
  const Partner partner;
  try {
    return listOrMeasure(log, program);
  } catch (const UsageError&) {
    throw;
  } catch (const Skip& skip) {
    // A Skip from outside any case means that this machine cannot run the rest of the program.
    log.addSkip({options().program, std::nullopt, skip.what()});
    printNote(format("%s skipped: %s", options().program.c_str(), skip.what()));
    if (program.conclude != nullptr) {
      printNote("the GPU was not judged; run again when no other process is using it");
    }
    return log.finish();
  } catch (...) {
    log.abandon(describeThrown(), false);
    printError(stdout, "TEST FAILED");
    return exitFailed;
  }
}

int exitCodeOf(const Program& program) {
  const FailuresThrow failuresThrow;
  ignoreWriteSignals();
  try {
    return runUnderWatchdog(program);
  } catch (const UsageError& error) {
    printUsageError(error.what());
    return exitUsage;
  } catch (...) {
    printFailed(describeThrown());
    return exitFailed;
  }
}

}  // namespace

std::vector<size_t> Suite::sizes(const std::vector<size_t>& own, size_t smokeBytes) {
  usesSizes_ = true;
  return selectSizes(own, options(), smokeBytes);
}

void Suite::advise(const Advice& advice) {
  if (!advice.empty()) {
    const Advice given = wasDisturbed() ? withheld(advice) : advice;
    record(given);
    for (const std::string& line : given.lines()) {
      print(line);
    }
  }
}

void Suite::advise(const Advice& advice, const std::vector<std::string>& lines) {
  if (!advice.empty()) {
    record(wasDisturbed() ? withheld(advice) : advice);
    for (const std::string& line : lines) {
      print(line);
    }
    if (wasDisturbed()) {
      print("# Do not trust this advice, because the GPU was shared or throttled.");
    }
  }
}

void saveContext(const std::string& path) {
  const FailuresThrow failuresThrow;
  try {
    RunRecord record;
    record.context = openDevice(/*skipIfTaken=*/false);
    const DisturbanceWatch readsSensors(record.context, /*countErrors=*/false);
    std::ofstream(path) << toJson(record, "");
  } catch (...) {
    printWarning("cannot describe this machine: " + describeThrown());
  }
}

int runSuite(const Declare& declare) { return exitCodeOf({std::nullopt, declare}); }

int runOriginalSuite(Banner banner, const Declare& declare) {
  return exitCodeOf({banner, declare});
}

int runSuiteAndConclude(Banner banner, const Declare& declare, const Conclude& conclude) {
  return exitCodeOf({banner, declare, conclude});
}

}  // namespace perf
