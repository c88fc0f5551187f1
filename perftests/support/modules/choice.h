// Decides which module hipPerfModuleLoad loads, and which kernels it looks up.
#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>
#include <unordered_set>

#include "perf/perf.h"

namespace modules {

constexpr const char* help = R"(
Options of hipPerfModuleLoad:
  --module PATH             A module to load in place of the one that the build makes
  --kernel-names PATH       Its kernels, one a line (kernel_names.txt beside the module)
)";

constexpr unsigned builtKernelCount = 128;  // the number of kernels in built_module.cpp
constexpr size_t maxNamesBytes = 64_MiB;

struct Module {
  std::string path;
  std::vector<std::string> kernels;  // There is at least one name, and none appears twice.
  bool built;                        // True for built_module.cpp, whose kernels can be run.
};

// Returns a path's folder with its last slash, or an empty string for a bare file name.
inline std::string folderOf(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

[[noreturn]] inline void refuse(const char* option, const std::string& path, const char* cause) {
  throw perf::UsageError(perf::format("Bad %s argument: '%s': %s", option, path.c_str(), cause));
}

inline std::string readNamesFile(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  std::string text;
  char block[4_KiB];
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    text.append(block, std::fread(block, 1, sizeof block, file.get()));
    if (text.size() > maxNamesBytes) {
      refuse("kernel-names", path, "it is larger than 64 MiB");
    }
  }
  if (!file || std::ferror(file.get()) != 0) {
    refuse("kernel-names", path, std::strerror(errno));
  }
  if (text.find('\0') != std::string::npos) {
    refuse("kernel-names", path, "it holds NUL bytes, as UTF-16 does; save it as UTF-8");
  }
  return text;
}

inline std::vector<std::string> readKernelNames(const std::string& path) {
  // All of these can separate names, because no symbol contains them: white space, a spreadsheet's
  // punctuation, and the bytes of a byte-order mark or a no-break space.
  constexpr const char* separators = " \t\r\n\f\v\x1A,;\"\xEF\xBB\xBF\xC2\xA0";
  const std::string text = readNamesFile(path);
  std::vector<std::string> names;
  std::unordered_set<std::string_view> seen;
  for (size_t begin = text.find_first_not_of(separators); begin != std::string::npos;) {
    const size_t end = text.find_first_of(separators, begin);
    const std::string_view name = std::string_view(text).substr(begin, end - begin);
    if (seen.insert(name).second) {
      names.emplace_back(name);
    }
    begin = text.find_first_not_of(separators, end);
  }
  if (names.empty()) {
    refuse("kernel-names", path, "it names no kernel");
  }
  return names;
}

// `folder` leads from the program's own folder to that of hipPerfModuleLoad.
inline Module builtModule(const char* folder = "") {
  const std::unique_ptr<char, void (*)(void*)> program(realpath("/proc/self/exe", nullptr),
                                                       std::free);
  if (!program) {
    perf::fail(perf::format("cannot find this program's folder: %s", std::strerror(errno)));
  }
  Module module{folderOf(program.get()) + folder + "built_module.co", {}, true};
  for (unsigned number = 0; number < builtKernelCount; ++number) {
    module.kernels.push_back(perf::format("kernel%02x", number));
  }
  return module;
}

inline Module namedModule(const std::string& path, const std::string& namesPath) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    refuse("module", path, std::strerror(errno));
  }
  if (!S_ISREG(status.st_mode) || status.st_size == 0) {
    refuse("module", path, "it is empty, or not a file");
  }
  return {path,
          readKernelNames(namesPath.empty() ? folderOf(path) + "kernel_names.txt" : namesPath),
          false};
}

// Chooses the module from the arguments that the harness did not know. Throws UsageError if one is
// bad.
inline Module fromArguments(const std::vector<std::string>& words) {
  std::string path;
  std::string namesPath;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const size_t equals = word->find('=');
    const std::string option = word->substr(0, equals);
    if (option != "--module" && option != "--kernel-names") {
      throw perf::UsageError("Bad argument '" + *word + "'");
    }
    std::string& value = option == "--module" ? path : namesPath;
    if (equals != std::string::npos) {
      value = word->substr(equals + 1);
    } else {
      value = word + 1 != words.end() ? *++word : "";
    }
    if (value.empty()) {
      throw perf::UsageError(perf::format("Bad %s argument: %s takes a path, and none was given",
                                          option.substr(2).c_str(), option.c_str()));
    }
  }
  if (path.empty() && !namesPath.empty()) {
    refuse("kernel-names", namesPath, "it needs --module as well");
  }
  return path.empty() ? builtModule() : namedModule(path, namesPath);
}

}  // namespace modules
