// A Suite runs a program's cases as the command line asks, and gives the exit code.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "perf/advice.h"
#include "perf/name.h"
#include "perf/result.h"
#include "perf/units.h"

namespace perf {

class Case;
struct Device;

class Suite {
 public:
  virtual ~Suite() = default;

  // Declares the next case, and measures it if it is selected. Returns its result if it passed,
  // and nothing under --smoke, which gives no figures.
  virtual std::optional<Result> run(const Name& name, const std::function<void(Case&)>& body) = 0;

  // Returns what --sizes gave, or else the program's own sizes. Under --smoke, the smallest of its
  // own is cut down to `smokeBytes`. Raise that where 4 KiB would not take the real code path.
  std::vector<size_t> sizes(const std::vector<size_t>& own, size_t smokeBytes = 4_KiB);

  // Returns false while the cases are only being listed.
  virtual bool measuring() const = 0;

  // Prints a line of the program's own, and adds the newline. --no-display and --smoke suppress it.
  virtual void print(const std::string& line) = 0;
  // Sets a heading that is printed before the next line. A later heading replaces one that has not
  // been printed yet.
  virtual void setHeading(const std::string& heading) = 0;

  // Prints the advice and adds it to the result file, unless it is empty. If any figure of the run
  // is flagged `shared` or `throttled`, it says in both places that the advice is withheld.
  void advise(const Advice& advice);
  // Like advise(advice), but prints these lines. Scripts may rely on them, so after such a flag
  // they are still printed, with a warning.
  void advise(const Advice& advice, const std::vector<std::string>& lines);

  // Fails the run for a reason that belongs to no single case.
  virtual void fail(const std::string& name, const std::string& reason) = 0;

 protected:
  bool usesSizes_ = false;

 private:
  virtual bool wasDisturbed() { return false; }
  virtual void record(const Advice& /*advice*/) {}
};

// Runs a program's cases, and returns its exit code. `declare` is called twice: first to list the
// cases, so that a bad selection is refused before anything runs, and then to measure them. So it
// must do its work inside the cases, and print only through the suite.
int runSuite(const std::function<void(Suite&)>& declare);

// runOriginalSuite is runSuite for one of the original programs, which prints its own result lines.
// `banner` returns its first line, or is null if it has none.
using Banner = std::string (*)(const Device&);
int runOriginalSuite(Banner banner, const std::function<void(Suite&)>& declare);

std::string setDeviceBanner(const Device& device);  // "Set device to 0 : ..."
std::string busBanner(const Device& device);        // "info: running on bus ..."
std::string busAndIdBanner(const Device& device);   // busBanner's line, then " and device id: 0"

}  // namespace perf
