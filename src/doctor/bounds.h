// The bounds by which the checks judge, and the file in which a site sets its own.
#pragma once

#include <map>
#include <string>

#include "perf/options.h"

namespace perf::doctor {

class Bounds {
 public:
  // Takes the bounds of --limits and --strict, or throws UsageError. `stored` has those of a result
  // file, which it keeps without --limits, or judging it again could turn a failure into a pass.
  explicit Bounds(const Options& options, std::map<std::string, double> stored = {});

  // Returns a bound by its name in the table of bounds.cpp.
  double operator[](const std::string& name) const;

  // Returns the bounds that differ from the defaults.
  const std::map<std::string, double>& changed() const { return changed_; }

  // Returns every bound with its meaning, as the text of a file that --limits can read.
  std::string listing() const;

 private:
  void read(const std::string& path);

  std::map<std::string, double> changed_;
};

}  // namespace perf::doctor
