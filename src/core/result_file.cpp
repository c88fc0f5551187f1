#include "core/result_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "core/console.h"
#include "core/machine.h"
#include "perf/errors.h"
#include "perf/text.h"

namespace perf {
namespace {

namespace fs = std::filesystem;

constexpr int maxLinks = 40;  // Linux follows no more symbolic links than this.

// Writes the text to a new file. Returns false and sets errno if that fails.
bool writeNewFile(const std::string& path, const std::string& text) {
  unlink(path.c_str());
  FILE* file = std::fopen(path.c_str(), "wx");
  if (file == nullptr) {
    return false;
  }
  const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  return std::fclose(file) == 0 && written;
}

// Resolves every symbolic link in a path. weakly_canonical alone stops at a link whose target does
// not exist yet.
fs::path followLinks(const fs::path& path, std::error_code& error) {
  fs::path resolved = fs::weakly_canonical(path, error);
  std::error_code absent;
  for (int links = 0; fs::is_symlink(resolved, absent); ++links) {
    if (links == maxLinks) {
      error = std::make_error_code(std::errc::too_many_symbolic_link_levels);
      break;
    }
    resolved = fs::weakly_canonical(resolved.parent_path() / fs::read_symlink(resolved), error);
  }
  return resolved;
}

[[noreturn]] void refuse(const std::string& path, const std::string& cause) {
  throw UsageError(
      format("Bad json argument: --json cannot write '%s': %s", path.c_str(), cause.c_str()));
}

}  // namespace

std::string expandResultPath(const std::string& pattern, const std::string& host,
                             const std::string& program, int rank) {
  // A path with a leading dash is a mistake. Either the user left the path out and this is the next
  // option, or it is "-" for the standard output, which is not supported.
  if (pattern[0] == '-') {
    refuse(pattern, "it takes a file's path; put ./ ahead of one that starts with a dash");
  }
  std::string path;
  for (size_t position = 0; position < pattern.size(); ++position) {
    if (pattern[position] != '%') {
      path += pattern[position];
      continue;
    }
    switch (pattern[++position]) {
      case 'h':
        path += host;
        break;
      case 'p':
        path += program;
        break;
      case 'r':
        path += std::to_string(rank);
        break;
      case '%':
        path += '%';
        break;
      default:
        refuse(pattern, "a percent sign must start %h, %p, %r or %%");
    }
  }
  return path;
}

ResultFile::ResultFile(const std::string& path) {
  std::error_code error;
  // The file is replaced by renaming, which would destroy a link, a device or a pipe. So links are
  // followed, and anything else but a regular file is refused.
  const fs::file_status status = fs::status(path, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    refuse(path, "not a regular file");
  }
  const fs::path resolved = followLinks(fs::absolute(path), error);
  if (error || !resolved.has_filename()) {
    refuse(path, error ? error.message() : "not a regular file");
  }
  path_ = resolved;
  temporaryPath_ =
      resolved.parent_path() / format(".hipperf-%s-%d.tmp", hostName().c_str(), getpid());
  const bool writable = (!fs::exists(status) || access(path_.c_str(), W_OK) == 0) &&
                        writeNewFile(temporaryPath_, "{}");
  const std::string cause = std::strerror(errno);
  unlink(temporaryPath_.c_str());
  if (!writable) {
    refuse(path, cause);
  }
}

void ResultFile::replace(const std::string& text) const {
  if (!writeNewFile(temporaryPath_, text) ||
      std::rename(temporaryPath_.c_str(), path_.c_str()) != 0) {
    const std::string cause = std::strerror(errno);
    unlink(temporaryPath_.c_str());
    throw OutputError(format("cannot write '%s': %s", path_.c_str(), cause.c_str()));
  }
}

}  // namespace perf
