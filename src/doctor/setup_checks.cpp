// Checks of how the host and the software are set up.
#include "doctor/checks.h"
#include "perf/detail/text.h"

namespace perf::doctor {
namespace {

constexpr const char* blockingOnNvidia = "^CUDA_LAUNCH_BLOCKING=0*[1-9]";
constexpr const char* blockingOnAmd =
    "^(HIP_LAUNCH_BLOCKING|AMD_SERIALIZE_KERNEL|AMD_SERIALIZE_COPY)=0*[1-9]";
constexpr const char* slowingOnNvidia =
    "^CUDA_(DEVICE_MAX_CONNECTIONS|FORCE_PTX_JIT|CACHE_DISABLE)=1$"
    "|^CUDA_INJECTION64_PATH=.";
constexpr const char* slowingOnAmd =
    "^(HSA_ENABLE_SDMA|AMD_DIRECT_DISPATCH|HIP_FORCE_DEV_KERNARG)=0$"
    "|^(GPU_MAX_HW_QUEUES|HIP_FORCE_QUEUE_PROFILING|HSA_DISABLE_CACHE)=1$"
    "|^AMD_LOG_LEVEL=[3-9]"
    "|^(HSA_CU_MASK|ROC_GLOBAL_CU_MASK|HSA_TOOLS_LIB)=.";

// Returns the settings NAME=value that match, with commas between them.
std::string settingsLike(const Evidence& file, const char* pattern) {
  std::string found;
  for (const auto& [name, value] : file.variables) {
    const std::string setting = quotable(format("%s=%s", name.c_str(), value.c_str()));
    if (matches(setting, pattern)) {
      found += (found.empty() ? "" : ", ") + setting;
    }
  }
  return quotable(found);
}

// Turns 1208 into "12.8".
std::string versionText(double version) {
  const double major = std::floor(version / 100);
  return format("%.0f.%.0f", major, version - 100 * major);
}

}  // namespace

Finding checkGpuCount(const Evidence& file, const Bounds& /*bounds*/) {
  const double count = file.number("device_count");
  const double expected = file.number("checkup/expected_gpus");
  const Finding finding{format("%.0f", count), format("at least %.0f, by --expect-gpus", expected)};
  if (!(count >= expected)) {
    return finding.bad(format("The runtime finds only %.0f of this node's GPUs.", count),
                       "Compare with lspci, and read dmesg. A variable or a job may hide some.");
  }
  return finding.ok();
}

Finding checkNuma(const Evidence& file, const Bounds& /*bounds*/) {
  const double node = file.number("device/numa_node");
  const double isBound = file.number("numa_bound");
  const Finding finding{known(node) ? format("GPU on node %.0f", node) : notRead,
                        "the process and its memory are on that node"};
  if (isBound == 0 && known(node)) {
    return finding.warn(
        "The process could not be bound to the GPU's node, so data may cross sockets.",
        format("Give the job CPUs and memory of node %.0f, as with numactl -N %.0f -m %.0f or a "
               "container's cpuset.",
               node, node, node));
  }
  if (isBound == 0) {
    return finding.warn(
        "The machine has several NUMA nodes, and does not say which one has the GPU.",
        "Run under numactl -N 0 -m 0 and so on, and keep the node with the fastest link.");
  }
  return finding.okIf(known(isBound));
}

Finding checkCpuQuota(const Evidence& file, const Bounds& bounds) {
  const double cpus = file.number("machine/usable_cpus");
  const double quota = file.number("machine/cpu_quota");
  const double least = bounds["cpus.warn_count"];
  const Finding finding{known(quota, cpus) ? format("%.1f of %.0f CPUs", quota, cpus)
                        : known(cpus)      ? format("no quota, %.0f usable", cpus)
                                           : notRead,
                        format("%g CPUs, as the runtime has threads of its own", least)};
  if (quota < least) {
    return finding.warn("A control group stops the process whenever it has used up its CPU time.",
                        "Raise the limit, as with docker run --cpus or the pod's CPU limit.");
  }
  if (cpus < least) {
    return finding.warn(
        format("The process may use only %s, which its threads must share.",
               cpus < 2 ? "one CPU" : format("%.0f CPUs", cpus).c_str()),
        format("Give it more, as with srun --cpus-per-task %g or mpirun --bind-to numa.", least));
  }
  return finding.okIf(known(cpus));
}

Finding checkVariables(const Evidence& file, const Bounds& /*bounds*/) {
  const bool isNvidia = file.text("platform") == "nvidia";
  const std::string blocking = settingsLike(file, isNvidia ? blockingOnNvidia : blockingOnAmd);
  const std::string slowing = settingsLike(file, isNvidia ? slowingOnNvidia : slowingOnAmd);
  const Finding finding{file.hasEnvironment ? "none that slows" : notRead,
                        "none that is known to slow the runtime"};
  if (!blocking.empty()) {
    return finding.showing(blocking).bad(
        "With " + blocking + ", the runtime waits for the GPU at each launch or copy.",
        "Unset it. It is meant for debugging.");
  }
  if (!slowing.empty()) {
    return finding.showing(slowing).warn(
        "With " + slowing + ", the runtime does extra work or uses less of the GPU.",
        "Unset it, unless your application needs it.");
  }
  return finding.okIf(file.hasEnvironment);
}

Finding checkBuild(const Evidence& file, const Bounds& /*bounds*/) {
  const double isOptimized = file.number("build/optimized");
  const Finding finding{known(isOptimized) ? "optimized" : notRead,
                        "optimized, or the host's figures are too slow"};
  if (isOptimized == 0) {
    return finding.showing("not optimized")
        .warn("hipperf was built for debugging.", "Configure it with -DCMAKE_BUILD_TYPE=Release.");
  }
  return finding.okIf(known(isOptimized));
}

Finding checkRuntimeLibrary(const Evidence& file, const Bounds& /*bounds*/) {
  // Both are 100 x major + minor. CUDA's runtime is linked in, so the library is the driver's.
  const bool isCuda = file.text("platform") == "nvidia";
  const double runtime = file.number("runtime_version");
  const double loaded = isCuda ? file.number("driver_version") / 10 : std::floor(runtime / 1e5);
  const double built = isCuda ? runtime / 10 : std::floor(file.number("header_version") / 1e5);
  const std::string library = file.text("runtime_library");
  const std::string release = file.text("driver_release");
  const std::string subject = "The library " + (library.empty() ? "?" : library);
  const Finding finding{known(loaded) ? "version " + versionText(loaded) : notRead,
                        known(built) ? "fits the driver, and the build's " + versionText(built)
                                     : "the build's version is not known"};
  if (matches(library, "libcuda[.]so[.][0-9]{3}[.]") &&
      library.find(release) == std::string::npos) {
    return finding.warn(subject + " is not that of the driver " + release + ".",
                        "Check LD_LIBRARY_PATH, unless you meant to use a compatibility package.");
  }
  if (loaded < built) {
    return finding.warn(subject + " is older than the build, so it may lack calls.",
                        "Check LD_LIBRARY_PATH, and update the library or build with its version.");
  }
  if (!isCuda && loaded > built) {
    return finding.warn(subject + " is from another ROCm than the build's.",
                        "Check LD_LIBRARY_PATH, or build hipperf again.");
  }
  if (lesser(loaded, built) > 0) {
    return finding.ok();
  }
  return file.isGpu() ? finding : finding.showing("none").expecting(noGpu);
}

}  // namespace perf::doctor
