#include "output/result_file.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <linux/limits.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <fstream>
#include <random>
#include <system_error>
#include <utility>

#include "output/console.h"
#include "perf/detail/not_copied.h"
#include "perf/detail/text.h"
#include "perf/errors.h"
#include "perf/units.h"

namespace perf {
namespace {

namespace fs = std::filesystem;

constexpr int maxLinks = 40;  // Linux follows no more symbolic links than this.

// These are the formats that the hipperf command writes, and that a program cannot.
constexpr const char* otherSuffixes[] = {".csv",   ".gz",       ".htm", ".html",
                                         ".junit", ".markdown", ".md",  ".xml"};

void throwErrnoUnless(bool succeeded) {
  if (!succeeded) {
    throw std::system_error(errno, std::generic_category());
  }
}

// Returns false, with the cause in errno, if the file exists or cannot be made.
bool createEmptyFile(const fs::path& path, mode_t mode) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  return file >= 0 && close(file) == 0;
}

// Claims `wanted`, or the first of wanted-2, wanted-3 and so on that is free, with an empty file.
// Only one of several runs can get a name.
fs::path claimFreeName(const fs::path& wanted) {
  fs::path path = wanted;
  for (int number = 2; !createEmptyFile(path, 0600); ++number) {
    throwErrnoUnless(errno == EEXIST);
    path.replace_filename(
        format("%s-%d%s", wanted.stem().c_str(), number, wanted.extension().c_str()));
  }
  return path;
}

// Copies the owner, the group, the access control list and the mode, as far as the system allows.
// If the group cannot be kept, the new group gets no more than others do.
void copyPermissions(const char* from, const char* to) {
  struct stat old {};
  if (stat(from, &old) != 0) {
    return;
  }
  const bool keptGroup = chown(to, old.st_uid, old.st_gid) == 0 || chown(to, -1, old.st_gid) == 0;
  constexpr const char* listName = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t listBytes = getxattr(from, listName, list.data(), list.size());
  if (listBytes > 0 && keptGroup) {
    setxattr(to, listName, list.data(), listBytes, 0);
  } else {
    removexattr(to, listName);  // A new file inherits its folder's default list.
  }
  chmod(to, old.st_mode & (keptGroup ? 0777 : 0707 | (old.st_mode & 07) << 3));
}

// A temporary file beside `target`, with the target's permissions. It is removed unless it has been
// renamed.
class Draft : NotCopied {
 public:
  explicit Draft(const fs::path& target) : target_(target), path_(target) {
    std::random_device random;
    path_.replace_filename(format(".hipperf-%08x%08x.tmp", random(), random()));
    throwErrnoUnless(createEmptyFile(path_, access(target.c_str(), F_OK) == 0 ? 0600 : 0666));
  }
  ~Draft() { unlink(path_.c_str()); }

  void write(const std::string& text) const {
    std::ofstream file(path_);
    file << text;
    file.close();  // A network file system reports a full disk only now.
    throwErrnoUnless(file.good());
    copyPermissions(target_.c_str(), path_.c_str());
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path target_;
  fs::path path_;
};

// The rows follow the context, so the start of a file is enough. A file that is packed or cannot
// be read may have figures too.
bool mayHaveFigures(const fs::path& path) {
  std::ifstream file(path);
  std::string start(std::min<size_t>(fs::file_size(path), 4_MiB), '\0');
  file.read(start.data(), static_cast<std::streamsize>(start.size()));
  start.erase(std::remove(start.begin(), start.end(), '\0'), start.end());  // for UTF-16
  return !file || start.rfind("\x1f\x8b", 0) == 0 ||
         start.find("\"real_time\"") != std::string::npos;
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

[[noreturn]] void refuse(const std::string& path, const std::string& cause,
                         const char* option = "json") {
  throw UsageError(format("Bad %s argument: --%s cannot write '%s': %s", option, option,
                          path.c_str(), cause.c_str()));
}

}  // namespace

bool isStandardOutput(const std::string& path) { return path == "-" || path == "/dev/stdout"; }

ResultPath expandResultPath(const std::string& pattern, const std::string& host,
                            const std::string& program, int rank) {
  // The user has probably left the path out, so that this is the next option.
  if (pattern[0] == '-') {
    refuse(pattern, "it takes a file's path; put ./ ahead of one that starts with a dash");
  }
  // The pattern is checked and not the path, where a host's domain would look like a suffix.
  const std::string suffix = pattern.substr(std::min(pattern.rfind('.'), pattern.size()));
  for (const char* other : otherSuffixes) {
    if (strcasecmp(suffix.c_str(), other) == 0) {
      refuse(pattern, format("a program writes plain JSON, not %s; use .json", other));
    }
  }
  std::string path;
  bool hasDate = false;
  for (size_t position = 0; position < pattern.size(); ++position) {
    if (pattern[position] != '%') {
      path += pattern[position];
      continue;
    }
    switch (pattern[++position]) {
      case 'd':
        path += fmt::format("{:%Y%m%dT%H%M%S}Z", fmt::gmtime(std::time(nullptr)));
        hasDate = true;
        break;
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
        refuse(pattern, "a percent sign must start %d, %h, %p, %r or %%");
    }
  }
  return {path, hasDate};
}

ResultFile::Version ResultFile::versionOf(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    return std::nullopt;
  }
  return std::tuple(status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

ResultFile::ResultFile(const ResultPath& resultPath) : hasDate_(resultPath.hasDate) {
  const std::string& path = resultPath.text;
  std::error_code error;
  // The file is replaced by renaming, which would destroy a link, a device or a pipe. So links are
  // followed, and anything else but a regular file is refused.
  const fs::file_status status = fs::status(path, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    refuse(path, "not a regular file", resultPath.option);
  }
  const fs::path resolved = followLinks(fs::absolute(path), error);
  if (error || !resolved.has_filename()) {
    refuse(path, error ? error.message() : "not a regular file", resultPath.option);
  }
  path_ = resolved;
  try {
    replaceable_ = hasDate_ ? std::nullopt : versionOf(path_);
    if (replaceable_) {
      throwErrnoUnless(access(path_.c_str(), W_OK) == 0);
      wouldReplaceFigures_ = mayHaveFigures(path_);
    }
    Draft(path_).write("{}");
  } catch (const std::system_error& failure) {
    refuse(path, failure.code().message(), resultPath.option);
  }
}

void ResultFile::write(const std::string& text, bool hasFigures) {
  const fs::path wanted = path_;
  const bool keepsOldFigures = wouldReplaceFigures_ && !hasFigures;
  try {
    const Draft draft(wanted);
    draft.write(text);
    const Version written = versionOf(draft.path());
    if (hasDate_ || keepsOldFigures || versionOf(wanted) != replaceable_) {
      path_ = claimFreeName(wanted);
      replaceable_ = versionOf(path_);
    }
    fs::rename(draft.path(), path_);
    replaceable_ = written;
  } catch (const std::system_error& failure) {
    throw OutputError(
        format("cannot write '%s': %s", path_.c_str(), failure.code().message().c_str()));
  }
  wouldReplaceFigures_ = false;
  const bool hadDate = std::exchange(hasDate_, false);
  if (path_ == wanted) {
    return;
  }
  if (!keepsOldFigures && !hadDate) {
    throw OutputError(format("another run has written '%s' meanwhile, so this run saved '%s'",
                             wanted.c_str(), path_.c_str()));
  }
  printNote(format("%s, so it left '%s' alone and saved '%s'",
                   keepsOldFigures ? "this run has no figures" : "this run's name was taken",
                   wanted.c_str(), path_.c_str()));
}

}  // namespace perf
