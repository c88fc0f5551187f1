// The bounds by which the checks judge, and the file in which a site sets its own.
#pragma once

#include <map>
#include <string>
#include <utility>

namespace perf::doctor {

class Bounds {
 public:
  // Reads the file of --limits. An empty path gives the defaults. Throws UsageError.
  explicit Bounds(const std::string& path = "");

  // Takes the changed bounds that a result file has stored.
  explicit Bounds(std::map<std::string, double> changed) : changed_(std::move(changed)) {}

  // Returns a bound by its name in the table of bounds.cpp.
  double operator[](const std::string& name) const;

  // Returns the bounds that differ from the defaults.
  const std::map<std::string, double>& changed() const { return changed_; }

  // Returns every bound with its meaning, as the text of a file that --limits can read.
  std::string listing() const;

 private:
  std::map<std::string, double> changed_;
};

}  // namespace perf::doctor
