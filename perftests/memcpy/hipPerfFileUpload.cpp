// Compares ways to bring a file into device memory, as when a model is loaded. It makes and removes
// its own file, which is in the page cache, so no disk is measured. It ends with the best way and
// that way's share of the pinned rate.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include "../support/files/scratch_file.h"
#include "../support/transfers/best_way.h"
#include "../support/transfers/staged_copier.h"

namespace {

using files::Mapping;
using perf::Memory;

struct Upload {
  Upload(perf::Case& c, const files::ScratchFile& file)
      : c(c), file(file), bytes(file.bytes()), dst(Memory::device, bytes) {
    c.expectFill(dst, file.content());
    c.setTraffic({bytes, perf::Path::link});
    c.setPoisonTwice();
  }

  void copyFrom(const void* src) const {
    HIPCHECK(hipMemcpyAsync(dst.data(), src, bytes, hipMemcpyHostToDevice, stream));
    HIPCHECK(hipStreamSynchronize(stream));
  }

  // Each pass maps the file anew, and so pays for its page faults, as a loader does. The clock
  // stops when the data has arrived, before the mapping is removed.
  void timeFromMapping(const std::function<void(const Mapping&)>& upload,
                       const std::function<void(const Mapping&)>& cleanUp = nullptr) const {
    c.timeCustom([&] {
      CPerfCounter timer;
      timer.Start();
      const Mapping mapping(file);
      upload(mapping);
      timer.Stop();
      if (cleanUp) {
        cleanUp(mapping);
      }
      return timer.GetElapsedTime();
    });
  }

  perf::Case& c;
  const files::ScratchFile& file;
  const size_t bytes;
  const perf::Buffer dst;
  const perf::Stream stream{hipStreamNonBlocking};
};

// This is the mark to aim at: the file's bytes are already in pinned memory.
void fromPinnedMemory(const Upload& upload) {
  const perf::Buffer pinned(Memory::pinned, upload.bytes);
  pinned.fill(upload.file.content());
  upload.c.timeOnHost([&] { upload.copyFrom(pinned.data()); });
}

void byReading(const Upload& upload) {
  const perf::Buffer pageable(Memory::pageable, upload.bytes);
  upload.c.expect([&] { pageable.poison(upload.file.content()); }, [] {});
  upload.c.timeOnHost([&] {
    upload.file.read(pageable.data<char>(), 0, upload.bytes);
    upload.copyFrom(pageable.data());
  });
}

void byMapping(const Upload& upload) {
  upload.timeFromMapping([&](const Mapping& mapping) { upload.copyFrom(mapping.data()); });
}

void byRegistering(const Upload& upload) {
  const auto unregister = [](const Mapping& mapping) {
    HIPCHECK_LATER(hipHostUnregister(mapping.data()));
  };
  const auto registerAndCopy = [&](const Mapping& mapping) {
    const hipError_t error =
        hipHostRegister(mapping.data(), upload.bytes, perf::platform::readOnlyRegisterFlags);
    perf::skipUnless(
        error != hipErrorInvalidValue && error != hipErrorNotSupported,
        "needs hipHostRegister of a read-only file, which gives " + perf::errorText(error));
    perf::checkAllocation(error, "hipHostRegister", Memory::registered);
    try {
      upload.copyFrom(mapping.data());
    } catch (...) {
      unregister(mapping);
      throw;
    }
  };
  upload.timeFromMapping(registerAndCopy, unregister);
}

void byStagedReading(const Upload& upload) {
  transfers::StagedCopier copier(upload.bytes);
  upload.c.addMetric("host_threads", static_cast<double>(copier.threads()));
  upload.c.timeOnHost([&] {
    copier.upload(upload.dst.data(), [&](char* staged, size_t offset, size_t bytes) {
      upload.file.read(staged, offset, bytes);
    });
  });
}

void byStagedMapping(const Upload& upload) {
  transfers::StagedCopier copier(upload.bytes);
  upload.c.addMetric("host_threads", static_cast<double>(copier.threads()));
  upload.timeFromMapping([&](const Mapping& mapping) {
    copier.copy(upload.dst.data(), mapping.data(), hipMemcpyHostToDevice);
  });
}

struct Way {
  const char* name;
  void (*time)(const Upload&);
  bool quick;
};

constexpr Way ways[] = {
    {"pinned", fromPinnedMemory, true},
    {"read", byReading, false},
    {"mmap", byMapping, true},
    {"mmap-registered", byRegistering, false},
    {"read-staged", byStagedReading, false},
    {"mmap-staged", byStagedMapping, true},
};

void declare(perf::Suite& suite) {
  perf::Advice advice{
      "Which way loads a file into device memory fastest, if the page cache is warm?",
      transfers::bestWayRule(),
      {"file", "GB/s", "of-pinned", "times-mmap", "best"}};
  constexpr size_t quickBytes = perf::gpuOrCpu(64_MiB, 1_MiB);
  for (const size_t bytes : suite.sizes({quickBytes, perf::gpuOrCpu(2_GiB, 16_MiB)},
                                        2 * transfers::StagedCopier::leastChunkBytes)) {
    std::optional<files::ScratchFile> file;
    std::optional<perf::Result> pinned;
    std::vector<perf::Contender> contenders;
    for (const Way& way : ways) {
      const perf::Name name{"file-upload", perf::axis("page_cache", "warm").as("{}-cache"),
                            perf::axis("way", way.name), bytes};
      const auto result =
          suite.run(name.quickIf(way.quick && bytes == quickBytes), [&](perf::Case& c) {
            // A pass over a large file can take the whole time budget.
            if (bytes >= 1_GiB) {
              c.setCounts({1, 7});
            }
            way.time(Upload(c, file ? *file : file.emplace(bytes)));
          });
      if (way.time == fromPinnedMemory) {
        pinned = result;
      } else if (result) {
        contenders.push_back({way.name, *result});
      }
    }
    transfers::addBestWay(advice, {perf::formatBytes(bytes)}, contenders, pinned, "mmap");
  }
  suite.advise(advice);
}

}  // namespace

int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite(declare);
}
