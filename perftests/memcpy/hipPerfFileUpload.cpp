// Compares ways to bring a file into device memory, as when a model is loaded. It makes and removes
// its own file, which is in the page cache, so no disk is measured. It ends with the best way and
// that way's share of the pinned rate.
//
// A first load from a disk can be no faster than that disk. The time includes making a mapping and
// its page faults, but not removing it. For the staged ways it leaves out starting the threads and
// pinning their ring, which hipPerfTransferStrategy reports as `setup_ns`.

/* HIT_START
 * BUILD: %t %s NO_KERNELS
 * TEST: %t
 * HIT_END
 */

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "../support/transfers/best_way.h"
#include "../support/transfers/staged_copier.h"

namespace {

using perf::Memory;

// --- The file ---

[[noreturn]] void failWithErrno(const char* action) {
  perf::fail(perf::format("cannot %s the test file: %s", action, std::strerror(errno)));
}

// A file that holds a known pattern. It is made in TMPDIR or /tmp and unlinked at once, so even a
// killed run leaves nothing behind. It has just been written, so its pages are in the page cache.
class ScratchFile : perf::NotCopied {
 public:
  // Skips the case if the folder cannot take the file.
  explicit ScratchFile(size_t bytes) : bytes_(bytes) {
    perf::skipUnlessRoomFor(perf::Memory::pageable, bytes);
    const char* chosen = std::getenv("TMPDIR");
    const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
    std::string path = folder + "/hipperf-XXXXXX";
    descriptor_ = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor_ < 0 || unlink(path.c_str()) != 0 || !writeContent()) {
      const char* cause = std::strerror(errno);
      close(descriptor_);
      throw perf::Skip(perf::format("needs a file of %s in %s, which TMPDIR can change: %s",
                                    perf::formatBytes(bytes).c_str(), folder.c_str(), cause));
    }
  }
  ~ScratchFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  size_t bytes() const { return bytes_; }
  const perf::Content& content() const { return content_; }

  void read(char* into, size_t offset, size_t bytes) const {
    for (size_t done = 0; done < bytes;) {
      const ssize_t count =
          pread(descriptor_, into + done, bytes - done, static_cast<off_t>(offset + done));
      if (count <= 0) {
        failWithErrno("read");
      }
      done += count;
    }
  }

 private:
  bool writeContent() const {
    std::vector<uint64_t> words(2_MiB / sizeof(uint64_t));
    for (size_t offset = 0; offset < bytes_;) {
      const size_t firstWord = offset / sizeof(uint64_t);
      for (size_t word = 0; word < words.size(); ++word) {
        words[word] = content_.word(firstWord + word);
      }
      const size_t skipped = offset % sizeof(uint64_t);
      const ssize_t count = write(descriptor_, reinterpret_cast<char*>(words.data()) + skipped,
                                  std::min(2_MiB - skipped, bytes_ - offset));
      if (count <= 0) {
        return false;
      }
      offset += count;
      perf::reportProgress();
    }
    return true;
  }

  const size_t bytes_;
  const perf::Content content_ = perf::Content::newPattern();
  int descriptor_ = -1;
};

// A new mapping of the whole file, whose pages have not been touched.
class Mapping : perf::NotCopied {
 public:
  explicit Mapping(const ScratchFile& file)
      : bytes_(file.bytes()),
        data_(mmap(nullptr, bytes_, PROT_READ, MAP_SHARED, file.descriptor(), 0)) {
    if (data_ == MAP_FAILED) {
      failWithErrno("map");
    }
  }
  ~Mapping() {
    // A case that failed may have left a copy that reads the mapping.
    HIPCHECK_LATER(hipDeviceSynchronize());
    munmap(data_, bytes_);
  }

  char* data() const { return static_cast<char*>(data_); }

 private:
  size_t bytes_;
  void* data_;
};

// --- The ways to upload it ---

// The file, the device buffer that it goes to, and the case that times and checks the upload.
struct Upload {
  Upload(perf::Case& c, const ScratchFile& file)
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
  const ScratchFile& file;
  const size_t bytes;
  const perf::Buffer dst;
  const perf::Stream stream{hipStreamNonBlocking};
};

// The upper bound for the other ways: the file's bytes are already in pinned memory.
void fromPinnedMemory(const Upload& upload) {
  const perf::Buffer pinned(Memory::pinned, upload.bytes);
  pinned.fill(upload.file.content());
  upload.c.timeOnHost([&] { upload.copyFrom(pinned.data()); });
}

// Reads into a pageable buffer that is reused, and makes one copy from it.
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

// In the two staged ways, several threads fill a ring of pinned memory while the link empties it.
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

// --- The cases and the advice ---

void declare(perf::Suite& suite) {
  perf::Advice advice{
      "Which way loads a file into device memory fastest, if the page cache is warm?",
      transfers::bestWayRule(),
      {"file", "GB/s", "of-pinned", "times-mmap", "best"}};
  constexpr size_t quickBytes = perf::gpuOrCpu(64_MiB, 1_MiB);
  for (const size_t bytes : suite.sizes({quickBytes, perf::gpuOrCpu(2_GiB, 16_MiB)},
                                        2 * transfers::StagedCopier::leastChunkBytes)) {
    std::optional<ScratchFile> file;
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
