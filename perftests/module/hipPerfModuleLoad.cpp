// Measures the nanoseconds that it takes to load a module and to look up its kernels, on each
// device.
//
// By default it loads built_module.co, and runs that module's kernels to verify the lookups.
// --module names another: a code object on amd, a cubin, fatbin or PTX file on nvidia, or a shared
// object on host. Where the runtime loads kernels lazily, as CUDA does, that cost shows in the
// lookups and not in the load.

/* HIT_START
 * BUILD: %t %s NO_KERNELS DEPENDS built_module
 * TEST: %t
 * HIT_END
 */

#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string_view>
#include <unordered_set>

#include "../support/built_module.h"
#include "perf/perf.h"

namespace {

constexpr unsigned builtKernelCount = 128;  // the number of kernels in built_module.cpp

struct Module {
  std::string path;
  std::vector<std::string> kernels;  // There is at least one name, and none appears twice.
  bool built;                        // True for built_module.cpp, whose kernels can be run.
};

// --- Loading a module and looking up its kernels ---

// Loads the chosen module on the current device, and holds the kernels that have been looked up.
class Loader : perf::NotCopied {
 public:
  Loader(const Module& chosen, int device)
      : chosen_(chosen),
        kernels_(chosen.kernels.size()),
        outputs_({perf::Memory::device, device}, builtKernelCount * sizeof(unsigned)) {}
  ~Loader() {
    if (module_ != nullptr) {
      HIPCHECK_LATER(hipModuleUnload(module_));
    }
  }

  size_t kernelCount() const { return kernels_.size(); }

  void load() {
    hipModule_t module = nullptr;
    check(hipModuleLoad(&module, chosen_.path.c_str()), "hipModuleLoad", chosen_.path);
    module_ = module;
  }

  void lookUp(size_t kernel) {
    const std::string& name = chosen_.kernels[kernel];
    check(hipModuleGetFunction(&kernels_[kernel], module_, name.c_str()), "hipModuleGetFunction",
          name);
  }

  void forget(size_t kernel) { kernels_[kernel] = nullptr; }

  // Checks that the first `count` kernels were found, and runs them. The kernels of a user's module
  // are not run, because their arguments are unknown.
  void verify(size_t count) {
    for (size_t kernel = 0; kernel < count; ++kernel) {
      if (kernels_[kernel] == nullptr) {
        perf::failVerification("no function for %s", chosen_.kernels[kernel].c_str());
      }
    }
    if (chosen_.built) {
      verifyByRunning(count);
    }
  }

 private:
  static void check(hipError_t error, const char* call, const std::string& subject) {
    if (error != hipSuccess) {
      perf::fail(perf::format("%s from %s of '%.4096s'", perf::errorText(error).c_str(), call,
                              subject.c_str()));
    }
  }

  void verifyByRunning(size_t count) {
    outputs_.poison({});
    void* data = outputs_.data();
    void* arguments[] = {static_cast<void*>(&data)};
    for (size_t kernel = 0; kernel < count; ++kernel) {
      HIPCHECK(hipModuleLaunchKernel(kernels_[kernel], 1, 1, 1, 1, 1, 1, 0, nullptr, arguments,
                                     nullptr));
    }
    std::vector<unsigned> found(count);
    HIPCHECK(hipMemcpy(found.data(), data, count * sizeof(unsigned), hipMemcpyDeviceToHost));
    for (size_t kernel = 0; kernel < count; ++kernel) {
      if (found[kernel] != kernel + 1) {
        perf::failVerification("%s did not run", chosen_.kernels[kernel].c_str());
      }
    }
  }

  const Module& chosen_;
  hipModule_t module_ = nullptr;
  std::vector<hipFunction_t> kernels_;
  perf::Buffer outputs_;
};

void measureLoad(perf::Case& c, Loader& loader) {
  c.setCold();
  c.expect([] {},
           [&] {
             loader.lookUp(0);
             loader.verify(1);
           });
  c.timeOnHost([&] { loader.load(); });
}

void measureFirstLookup(perf::Case& c, Loader& loader) {
  loader.load();
  c.setCold();
  c.expect([] {}, [&] { loader.verify(1); });
  c.timeOnHost([&] { loader.lookUp(0); });
}

void measureRepeatedLookup(perf::Case& c, Loader& loader) {
  loader.load();
  loader.lookUp(0);
  c.setBatch(100);
  c.expect([&] { loader.forget(0); }, [&] { loader.verify(1); });
  c.timeOnHost([&] { loader.lookUp(0); });
}

void measureOtherLookups(perf::Case& c, Loader& loader) {
  const size_t count = loader.kernelCount();
  perf::skipUnless(count > 1, "needs a second kernel name");
  loader.load();
  loader.lookUp(0);
  c.setCold();
  c.setOperationsPerCall(count - 1);
  c.expect([] {}, [&] { loader.verify(count); });
  c.timeOnHost([&] {
    for (size_t kernel = 1; kernel < count; ++kernel) {
      loader.lookUp(kernel);
    }
  });
}

struct Step {
  const char* name;
  void (*measure)(perf::Case& c, Loader& loader);
  const char* wording;
  bool wholeNanoseconds;
};

constexpr Step steps[] = {
    {"load", measureLoad, "for hipModuleLoad", true},
    {"first-lookup", measureFirstLookup, "to fetch a function via hipModuleGetFunction", true},
    {"repeated-lookup", measureRepeatedLookup, "fetch the same function via hipModuleGetFunction",
     true},
    {"other-lookups", measureOtherLookups, "for Average hipModuleGetFunction", false},
};

void runDevice(perf::Suite& suite, const Module& chosen, int device) {
  suite.setHeading(perf::format("For Device: %d", device));
  bool printed = false;
  for (const Step& step : steps) {
    const perf::Name name =
        perf::Name{"module", perf::axis("step", step.name), perf::gpuAxis(device)}.quickIf(
            device == perf::options().device);
    const auto result = suite.run(name, [&](perf::Case& c) {
      const perf::DeviceScope scope(device);
      Loader loader(chosen, device);
      step.measure(c, loader);
      c.addMetric("listed_kernels", static_cast<double>(loader.kernelCount()));
    });
    if (result) {
      const double nanoseconds = result->seconds.median * 1e9;
      const std::string figure = step.wholeNanoseconds ? perf::format("%.0f", nanoseconds)
                                                       : perf::format("%g", nanoseconds);
      suite.print(perf::format("Time taken %s : %s nanoseconds ", step.wording, figure.c_str()));
      printed = true;
    }
  }
  if (printed) {
    suite.print("\n");
  }
}

std::string banner(const perf::Device& /*device*/) { return "Contents already available"; }

// --- Choosing the module ---

constexpr const char* help = R"(
Options of hipPerfModuleLoad:
  --module PATH             A module to load in place of the one that the build makes
  --kernel-names PATH       Its kernels, one a line (kernel_names.txt beside the module)
)";

constexpr size_t maxNamesBytes = 64_MiB;

[[noreturn]] void refuse(const char* option, const std::string& path, const char* cause) {
  throw perf::UsageError(perf::format("Bad %s argument: '%s': %s", option, path.c_str(), cause));
}

std::string readNamesFile(const std::string& path) {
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

std::vector<std::string> readKernelNames(const std::string& path) {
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

Module builtModule() {
  Module module{modules::builtModulePath(), {}, true};
  for (unsigned number = 0; number < builtKernelCount; ++number) {
    module.kernels.push_back(perf::format("kernel%02x", number));
  }
  return module;
}

Module namedModule(const std::string& path, const std::string& namesPath) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    refuse("module", path, std::strerror(errno));
  }
  if (!S_ISREG(status.st_mode) || status.st_size == 0) {
    refuse("module", path, "it is empty, or not a file");
  }
  return {
      path,
      readKernelNames(namesPath.empty() ? modules::folderOf(path) + "kernel_names.txt" : namesPath),
      false};
}

// Chooses the module from the arguments that the harness did not know. Throws UsageError if one is
// bad.
Module moduleFromArguments(const std::vector<std::string>& words) {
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

}  // namespace

int main(int argc, char* argv[]) {
  perf::setOwnHelp(help);
  const int ownCount = HipTest::parseStandardArguments(argc, argv, false);
  std::optional<Module> chosen;
  return perf::runOriginalSuite(banner, [&](perf::Suite& suite) {
    if (!chosen) {
      chosen = moduleFromArguments({argv + 1, argv + ownCount});
    }
    for (int device = 0; device < perf::deviceCount(); ++device) {
      runDevice(suite, *chosen, device);
    }
  });
}
