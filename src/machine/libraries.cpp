#include "machine/libraries.h"

#include <link.h>

#include <cstring>
#include <filesystem>
#include <vector>

#include "perf/detail/text.h"
#include "perf/units.h"

namespace perf {
namespace {

struct Library {
  std::string fileName;
  std::filesystem::path realPath;
  std::string buildId;
};

// Returns the GNU build ID among a segment's notes in hexadecimal, or an empty string.
std::string buildIdAmong(const char* notes, size_t bytes, size_t alignment) {
  for (size_t start = 0; start + sizeof(ElfW(Nhdr)) <= bytes;) {
    ElfW(Nhdr) note{};
    std::memcpy(&note, notes + start, sizeof note);
    const size_t name = start + sizeof note;
    const size_t content = roundUp(name + note.n_namesz, alignment);
    const size_t end = content + note.n_descsz;
    if (end <= bytes && note.n_type == NT_GNU_BUILD_ID &&
        std::string_view(notes + name, note.n_namesz) == std::string_view("GNU", sizeof "GNU")) {
      std::string digits;
      for (size_t place = content; place < end; ++place) {
        digits += format("%02x", static_cast<unsigned char>(notes[place]));
      }
      return digits;
    }
    start = roundUp(end, alignment);
  }
  return "";
}

std::string buildIdOf(const dl_phdr_info& library) {
  std::string id;
  for (size_t place = 0; place < library.dlpi_phnum && id.empty(); ++place) {
    if (const auto& segment = library.dlpi_phdr[place]; segment.p_type == PT_NOTE) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): The loader gives addresses as numbers.
      const auto* notes = reinterpret_cast<const char*>(library.dlpi_addr + segment.p_vaddr);
      id = buildIdAmong(notes, segment.p_memsz, segment.p_align == 8 ? 8 : 4);
    }
  }
  return id;
}

std::vector<Library> listLibraries() {
  std::vector<Library> libraries;
  const auto collect = [](dl_phdr_info* library, size_t, void* list) {
    const std::filesystem::path path = library->dlpi_name;
    std::error_code isNoFile;  // as for the program itself and the kernel's vDSO
    const std::filesystem::path realPath = std::filesystem::canonical(path, isNoFile);
    if (!isNoFile) {
      static_cast<std::vector<Library>*>(list)->push_back(
          {path.filename(), realPath, buildIdOf(*library)});
    }
    return 0;
  };
  dl_iterate_phdr(collect, &libraries);
  return libraries;
}

}  // namespace

std::string loadedLibrary(const std::string& namePrefix) {
  for (const Library& library : listLibraries()) {
    if (!namePrefix.empty() && library.fileName.rfind(namePrefix, 0) == 0) {
      return library.realPath;
    }
  }
  return "";
}

std::map<std::string, std::string> loadedLibraries() {
  std::map<std::string, std::string> described;
  for (const auto& [fileName, realPath, buildId] : listLibraries()) {
    std::error_code vanished;
    const std::string identity =
        buildId.empty() ? format("%ju bytes", std::filesystem::file_size(realPath, vanished))
                        : buildId;
    std::string& text = described[fileName];
    text += format("%s%s (%s)", text.empty() ? "" : ", ", realPath.c_str(), identity.c_str());
  }
  return described;
}

}  // namespace perf
