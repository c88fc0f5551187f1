// Measures the bandwidth that a GPU gets while it copies to, or from, all the others at once.
// Either every GPU does so at the same time, or only one.
//
// The printed lines give one GPU's rate, and the result file the total of all. Where only one GPU
// copies, --gpu chooses it. The program needs two GPUs.

/* HIT_START
 * BUILD: %t %s
 * TEST: %t
 * HIT_END
 */

#include <deque>

#include "../support/peer_copy.h"

namespace {

using peers::Transfer;
using perf::Memory;

constexpr size_t kernelBlocks = 16;

struct Method {
  const char* name;
  const char* label;
  bool isKernel;
};

constexpr Method methods[] = {{"hipMemcpyPeerAsync", "hipMemcpyPeerAsync", false},
                              {"kernel", "kernel copy", true}};

struct Flow {
  const char* name;
  const char* label;
  const char* oneGpuScope;
  bool inbound;
};

constexpr Flow flows[] = {{"remotes-to-local", "remotes to local", "all2one", true},
                          {"local-to-remotes", "local to remotes", "one2all", false}};

struct Grain {
  const char* name;
  const char* label;
  Memory memory;
};

constexpr Grain grains[] = {{"coarse", "coarse", Memory::device},
                            {"fine", "fine", Memory::fineGrained},
                            {"uncached", "extended fine", Memory::uncached}};

// Says which GPUs are "local". The local GPU is the one that queues a copy, and so pulls or pushes
// the data.
enum class Scope { everyGpu, chosenGpu };

struct Group {
  Scope scope;
  Method method;
  Flow flow;
};

struct Variant {
  Group group;
  Grain source;
  Grain destination;
  size_t bytes;
};

void enqueue(const Method& method, const Transfer& t) {
  HIPCHECK(hipSetDevice(t.device));
  if (method.isKernel) {
    peers::launchCopy(t.dst.data(), t.src.data(), t.src.bytes(), kernelBlocks, t.stream);
  } else {
    HIPCHECK(hipMemcpyPeerAsync(t.dst.data(), t.dst.place().device, t.src.data(),
                                t.src.place().device, t.src.bytes(), t.stream));
  }
}

void measure(perf::Case& c, const Variant& variant) {
  const Group& group = variant.group;
  if (group.method.isKernel) {
    peers::skipUnlessWholeItems(variant.bytes);
  }
  perf::PeerLinks links;
  std::deque<Transfer> transfers;
  for (int local = 0; local < perf::deviceCount(); ++local) {
    for (int remote = 0; remote < perf::deviceCount(); ++remote) {
      if (remote != local && (group.scope == Scope::everyGpu || local == perf::device().id)) {
        links.open(local, remote);
        const Transfer& transfer = transfers.emplace_back(
            perf::Place(variant.source.memory, group.flow.inbound ? remote : local),
            perf::Place(variant.destination.memory, group.flow.inbound ? local : remote),
            variant.bytes, local);
        c.expectCopy(transfer.dst, transfer.src);
      }
    }
  }
  const perf::DeviceScope restoresDevice(perf::device().id);
  c.setCounts({1, 10});
  // The time is a single interval, from before the first copy is queued until the last has ended.
  c.timeOnHost([&] {
    for (const Transfer& transfer : transfers) {
      enqueue(group.method, transfer);
    }
    for (const Transfer& transfer : transfers) {
      HIPCHECK(hipStreamSynchronize(transfer.stream));
    }
  });
}

perf::Name nameOf(const Variant& variant) {
  const Group& group = variant.group;
  return perf::Name{group.scope == Scope::everyGpu ? "all2all" : group.flow.oneGpuScope,
                    perf::axis("method", group.method.name),
                    perf::axis("direction", group.flow.name),
                    perf::axis("source", variant.source.name).hidden(),
                    perf::axis("destination", variant.destination.name)
                        .as(perf::format("%s-to-{}", variant.source.name)),
                    variant.bytes}
      .quickIf(variant.source.memory == Memory::device &&
               variant.destination.memory == Memory::device);
}

std::string lineOf(const Variant& variant, double seconds) {
  const Group& group = variant.group;
  const double bytesPerGpu = static_cast<double>(variant.bytes) * (perf::deviceCount() - 1);
  return perf::format("%s - %s to %s - %s%s : Time: %f ms/iter, AvgCopyBW: %f GB/s per GPU",
                      group.method.label, variant.source.label, variant.destination.label,
                      group.flow.label, group.scope == Scope::everyGpu ? "" : " on 1 GPU",
                      seconds * 1e3, bytesPerGpu / seconds / 1e9);
}

void runCase(perf::Suite& suite, const Variant& variant) {
  const auto result = suite.run(nameOf(variant), [&](perf::Case& c) {
    if (perf::deviceCount() < 2) {
      suite.print("Need at least 2 GPUs, skipped!");
      throw perf::Skip("needs two GPUs");
    }
    measure(c, variant);
  });
  if (result) {
    suite.print(lineOf(variant, result->seconds.median));
  }
}

void runGroup(perf::Suite& suite, const Group& group) {
  suite.setHeading(std::string(58, '*'));
  for (const Grain& source : grains) {
    for (const Grain& destination : grains) {
      for (const size_t bytes : suite.sizes({perf::gpuOrCpu(1_GiB, 1_MiB)})) {
        runCase(suite, {group, source, destination, bytes});
      }
    }
  }
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runOriginalSuite(nullptr, [](perf::Suite& suite) {
    for (const Scope scope : {Scope::everyGpu, Scope::chosenGpu}) {
      for (const Method& method : methods) {
        for (const Flow& flow : flows) {
          runGroup(suite, {scope, method, flow});
        }
      }
    }
  });
}
