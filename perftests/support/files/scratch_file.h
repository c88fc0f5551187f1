// A file that holds a known pattern, and the ways to read it.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "perf/perf.h"

namespace files {

[[noreturn]] inline void failWithErrno(const char* action) {
  perf::fail(perf::format("cannot %s the test file: %s", action, std::strerror(errno)));
}

// The file is made in TMPDIR or /tmp, and loses its name at once. So it goes when the process does,
// however that ends. It has just been written, so its pages are in the page cache.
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

}  // namespace files
