// A program's cases, from the command line to the exit code.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "perf/name.h"
#include "perf/result.h"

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
  // own is cut down to 4 KiB.
  virtual std::vector<size_t> sizes(const std::vector<size_t>& own) = 0;
  // The same for cases whose real code path takes another size than 4 KiB.
  std::vector<size_t> sizes(const std::vector<size_t>& own, size_t smokeBytes);

  // False while the cases are only being listed.
  virtual bool measuring() const = 0;

  // A line of the program's own, which --no-display and --smoke hold back. The newline is added.
  virtual void print(const std::string& line) = 0;
  // Printed ahead of the next line, unless another heading comes first.
  virtual void setHeading(const std::string& heading) = 0;

  // Fails the run for a reason that belongs to no single case.
  virtual void fail(const std::string& name, const std::string& reason) = 0;
};

// `declare` is called twice: to list the cases, so that a bad selection is refused before anything
// runs, and then to measure them. So it does its work inside the cases, and prints through the
// suite. Returns the exit code.
int runSuite(const std::function<void(Suite&)>& declare);

// For an original program, which has its own banner (null for none) and prints its own lines.
using Banner = std::string (*)(const Device&);
int runOriginalSuite(Banner banner, const std::function<void(Suite&)>& declare);

std::string setDeviceBanner(const Device& device);  // "Set device to 0 : ..."
std::string busBanner(const Device& device);        // "info: running on bus ..."
std::string busAndIdBanner(const Device& device);   // the same, "... and device id: 0"

}  // namespace perf
