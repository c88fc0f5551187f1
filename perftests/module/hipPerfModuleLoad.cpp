// Measures the nanoseconds that it takes to load a module and to look up its kernels, on each
// device.

/* HIT_START
 * BUILD: %t %s NO_KERNELS DEPENDS built_module
 * TEST: %t
 * HIT_END
 */

#include "../support/modules/choice.h"
#include "perf/perf.h"

namespace {

// Loads the chosen module on the current device, and holds the kernels that have been looked up.
class Loader : perf::NotCopied {
 public:
  Loader(const modules::Module& chosen, int device)
      : chosen_(chosen),
        kernels_(chosen.kernels.size()),
        signatures_({perf::Memory::device, device}, modules::builtKernelCount * sizeof(unsigned)) {}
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
      verifySignatures(count);
    }
  }

 private:
  static void check(hipError_t error, const char* call, const std::string& subject) {
    if (error != hipSuccess) {
      perf::fail(perf::format("%s from %s of '%.4096s'", perf::errorText(error).c_str(), call,
                              subject.c_str()));
    }
  }

  void verifySignatures(size_t count) {
    signatures_.poison({});
    void* data = signatures_.data();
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

  const modules::Module& chosen_;
  hipModule_t module_ = nullptr;
  std::vector<hipFunction_t> kernels_;
  perf::Buffer signatures_;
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

void runDevice(perf::Suite& suite, const modules::Module& chosen, int device) {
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

}  // namespace

int main(int argc, char* argv[]) {
  perf::setOwnHelp(modules::help);
  const int ownCount = HipTest::parseStandardArguments(argc, argv, false);
  std::optional<modules::Module> chosen;
  return perf::runOriginalSuite(banner, [&](perf::Suite& suite) {
    if (!chosen) {
      chosen = modules::fromArguments({argv + 1, argv + ownCount});
    }
    for (int device = 0; device < perf::deviceCount(); ++device) {
      runDevice(suite, *chosen, device);
    }
  });
}
