// Works out the path of a result file, and writes the file safely.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <tuple>

namespace perf {

struct ResultPath {
  std::string text;
  bool hasDate = false;  // The name is new, so the user cannot have meant an earlier file.
  const char* option = "json";
};

// Replaces %d with the date and time in UTC, %h with the host, %p with the program, %r with the
// rank and %% with a percent sign. Throws UsageError for any other letter after a percent sign, and
// for a suffix that names another format, such as .html or .gz.
ResultPath expandResultPath(const std::string& pattern, const std::string& host,
                            const std::string& program, int rank);

// Returns whether this path of --json stands for the standard output.
bool isStandardOutput(const std::string& path);

// Writes a file so that it is always whole, stays as private as it was, and loses no results. The
// text goes into a temporary file in the same folder, which is then renamed.
// tools/hipperf/files/output.py keeps to the same rules, which docs/output.md describes.
class ResultFile {
 public:
  // Throws UsageError if the path cannot be written. An existing file is left as it is.
  explicit ResultFile(const ResultPath& resultPath);

  // Returns whether the next write would replace the figures of an earlier run.
  bool wouldReplaceFigures() const { return wouldReplaceFigures_; }

  // Writes the file anew, and throws OutputError if that fails. The file takes a numbered name,
  // such as r-2.json, in three cases:
  // - Its name holds the date, and is taken.
  // - The text has no figures, and would replace some.
  // - Another run has written the path meanwhile. This throws OutputError once the text is saved.
  void write(const std::string& text, bool hasFigures);

 private:
  // This is the inode and the time of the last change, which differ after every write.
  using Version = std::optional<std::tuple<ino_t, time_t, long>>;
  static Version versionOf(const std::filesystem::path& path);

  std::filesystem::path path_;
  Version replaceable_;  // the version of the file that the next write may replace
  bool hasDate_;
  bool wouldReplaceFigures_ = false;
};

}  // namespace perf
