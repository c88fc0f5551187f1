// Measures how long a fresh process takes to get its first result from the GPU, step by step, and
// to exit. Every sample starts a child process. This program holds the GPU open meanwhile, so the
// driver is already awake, as it is on a server.
//
// The only process on a machine must wake the driver too, and takes longer. On a GPU in
// exclusive-process mode there can be no second process, and the cases skip. The metric
// `context_mib` is the GPU memory that the new process has taken by its first result.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <array>
#include <memory>
#include <numeric>

#include "perf/child.h"
#include "perf/perf.h"

namespace {

// Each step lasts from the end of the one before it.
enum Step { process, runtime, context, allocation, copy, launch, result, exiting, stepCount };
constexpr const char* stepNames[stepCount] = {"process", "runtime", "context", "allocation",
                                              "copy",    "launch",  "result",  "exit"};

struct Report {
  std::array<double, stepCount> ends;
  uint64_t answer;
  size_t freeBytes;
};

constexpr uint64_t question = 0x0123456789ABCDEF;

__global__ void triple(uint64_t* word) { *word *= 3; }

void getFirstResult(const perf::Channel& parent) {
  Report report{};
  report.ends[process] = CPerfCounter::Now();
  int devices = 0;
  HIPCHECK(hipGetDeviceCount(&devices));
  report.ends[runtime] = CPerfCounter::Now();
  HIPCHECK(hipSetDevice(perf::options().device));
  // This makes a runtime set up its context and its first queue. The usual hipFree(nullptr) does
  // not, because ROCm returns from it at once.
  HIPCHECK(hipStreamSynchronize(nullptr));
  report.ends[context] = CPerfCounter::Now();
  uint64_t* word = nullptr;
  HIPCHECK(hipMalloc(&word, sizeof *word));
  const auto free = [](uint64_t* data) { HIPCHECK_LATER(hipFree(data)); };
  const std::unique_ptr<uint64_t, decltype(free)> owner(word, free);
  report.ends[allocation] = CPerfCounter::Now();
  HIPCHECK(hipMemcpy(word, &question, sizeof question, hipMemcpyHostToDevice));
  HIPCHECK(hipStreamSynchronize(nullptr));
  report.ends[copy] = CPerfCounter::Now();
  HIP_LAUNCH(triple, 1, 1, nullptr, word);
  HIPCHECK(hipStreamSynchronize(nullptr));
  report.ends[launch] = CPerfCounter::Now();
  HIPCHECK(hipMemcpy(&report.answer, word, sizeof question, hipMemcpyDeviceToHost));
  report.ends[result] = CPerfCounter::Now();
  report.freeBytes = perf::freeDeviceBytes();
  parent.send(report);
}

struct Start {
  std::array<double, stepCount> seconds;
  double takenBytes;
  bool isRight;
};

Start runChild() {
  const size_t freeBytes = perf::freeDeviceBytes();
  double previous = CPerfCounter::Now();
  perf::Child child;
  auto report = child.receive<Report>();
  child.finish();
  report.ends[exiting] = CPerfCounter::Now();
  const size_t takenBytes = freeBytes - std::min(freeBytes, report.freeBytes);
  Start start{{}, static_cast<double>(takenBytes), report.answer == 3 * question};
  for (size_t step = 0; step < stepCount; ++step) {
    start.seconds[step] =
        perf::checkedDuration(report.ends[step] - std::exchange(previous, report.ends[step]));
  }
  return start;
}

// Times the steps from `first` to `last`. Returns all that each sample found.
std::vector<Start> timeSteps(perf::Case& c, size_t first, size_t last, size_t samples) {
  std::vector<Start> taken;
  bool allRight = true;
  c.setCounts({0, samples});
  c.expect([&] { taken.clear(); },
           [&] { perf::verifyThat(allRight, "a child process got a wrong result"); });
  c.timeCustom([&] {
    const Start& start = taken.emplace_back(runChild());
    allRight = allRight && start.isRight;
    return std::accumulate(start.seconds.begin() + first, start.seconds.begin() + last + 1, 0.0);
  });
  return taken;
}

std::string metricOf(size_t step) { return std::string(stepNames[step]) + "_ms"; }

void measureFirstResult(perf::Case& c) {
  std::vector<Start> taken = timeSteps(c, process, result, 7);
  const auto median = [&](const std::function<double(const Start&)>& valueOf) {
    std::sort(taken.begin(), taken.end(),
              [&](const Start& a, const Start& b) { return valueOf(a) < valueOf(b); });
    return (valueOf(taken[(taken.size() - 1) / 2]) + valueOf(taken[taken.size() / 2])) / 2;
  };
  for (size_t step = 0; step < stepCount; ++step) {
    c.addMetric(metricOf(step),
                median([&](const Start& start) { return start.seconds[step]; }) * 1e3, "ms",
                perf::Better::lower);
  }
  c.addMetric("context_mib", median(&Start::takenBytes) / 1_MiB, "MiB", perf::Better::lower);
}

perf::Advice adviceFrom(const perf::Result& whole) {
  perf::Advice advice{
      "How long does a new process wait for its first result?",
      "Each figure is a median over the same child processes, so the steps need not "
      "add up exactly. The exit comes after the result.",
      {"step", "time", "share"}};
  for (size_t step = 0; step < stepCount; ++step) {
    const double seconds = whole.metric(metricOf(step)) / 1e3;
    advice.rows.push_back(
        {stepNames[step], perf::formatSeconds(seconds),
         step == exiting ? "-" : perf::format("%.1f%%", 100 * seconds / whole.seconds.median)});
  }
  advice.answers.push_back("The first result arrives after " +
                           perf::formatSeconds(whole.seconds.median) + ".");
  return advice;
}

void declare(perf::Suite& suite) {
  const auto whole = suite.run({"startup", perf::axis("step", "first-result")}, measureFirstResult);
  for (const Step step : {runtime, context, allocation, copy, launch, exiting}) {
    suite.run(perf::Name{"startup", perf::axis("step", stepNames[step])}.quickIf(false),
              [&](perf::Case& c) { timeSteps(c, step, step, 3); });
  }
  if (whole) {
    suite.advise(adviceFrom(*whole));
  }
}

}  // namespace

int main(int argc, char* argv[]) {
  perf::serveIfChild(argc, argv, getFirstResult);
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite(declare);
}
