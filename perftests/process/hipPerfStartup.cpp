// Measures how long a fresh process takes to get its first result from the GPU, step by step, and
// to exit. Every sample starts a child process. This program holds the GPU open meanwhile, so the
// driver is already awake, as it is on a server.
//
// The only process on a machine must wake the driver too, and takes longer. On a GPU in
// exclusive-process mode there can be no second process, and the cases skip.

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
  parent.send(report);
}

using Durations = std::array<double, stepCount>;

// Starts one child, and returns the seconds of each of its steps.
Durations runChild(bool& wasRight) {
  double previous = CPerfCounter::Now();
  perf::Child child;
  auto report = child.receive<Report>();
  child.finish();
  report.ends[exiting] = CPerfCounter::Now();
  wasRight = wasRight && report.answer == 3 * question;
  Durations seconds{};
  for (size_t step = 0; step < stepCount; ++step) {
    seconds[step] =
        perf::checkedDuration(report.ends[step] - std::exchange(previous, report.ends[step]));
  }
  return seconds;
}

// Times the steps from `first` to `last`. Returns the durations of all steps in each sample.
std::vector<Durations> timeSteps(perf::Case& c, size_t first, size_t last, size_t samples) {
  std::vector<Durations> taken;
  bool allRight = true;
  c.setCounts({0, samples});
  c.expect([&] { taken.clear(); },
           [&] { perf::verifyThat(allRight, "a child process got a wrong result"); });
  c.timeCustom([&] {
    const Durations& seconds = taken.emplace_back(runChild(allRight));
    return std::accumulate(seconds.begin() + first, seconds.begin() + last + 1, 0.0);
  });
  return taken;
}

std::string metricOf(size_t step) { return std::string(stepNames[step]) + "_ms"; }

void measureFirstResult(perf::Case& c) {
  std::vector<Durations> taken = timeSteps(c, process, result, 7);
  for (size_t step = 0; step < stepCount; ++step) {
    std::sort(taken.begin(), taken.end(),
              [&](const Durations& a, const Durations& b) { return a[step] < b[step]; });
    const double median = (taken[(taken.size() - 1) / 2][step] + taken[taken.size() / 2][step]) / 2;
    c.addMetric(metricOf(step), median * 1e3, "ms", perf::Better::lower);
  }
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
