// Works out the path of a result file, and writes the file safely.
#pragma once

#include <string>

namespace perf {

// Replaces %h with the host, %p with the program, %r with the rank and %% with a percent sign.
// Throws UsageError for any other letter after a percent sign.
std::string expandResultPath(const std::string& pattern, const std::string& host,
                             const std::string& program, int rank);

class ResultFile {
 public:
  // Throws UsageError if the path cannot be written. An existing file is left as it is.
  explicit ResultFile(const std::string& path);

  // Replaces the file's text in one step, so that a reader sees the old text or the new, never a
  // part. Throws OutputError if that fails.
  void replace(const std::string& text) const;

 private:
  std::string path_;
  std::string temporaryPath_;
};

}  // namespace perf
