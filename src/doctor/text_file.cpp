#include "doctor/text_file.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "perf/detail/text.h"
#include "perf/units.h"

namespace perf::doctor {
namespace {

std::string fromUtf16(std::string wide) {
  std::string text(2 * wide.size(), '\0');
  char* from = wide.data();
  char* to = text.data();
  size_t unread = wide.size();
  size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (converter != reinterpret_cast<iconv_t>(-1)) {
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
  }
  if (unread > 0) {
    throw BadFile("cannot read it as UTF-16; save it as UTF-8");
  }
  text.resize(text.size() - room);
  return text;
}

}  // namespace

std::string readTextFile(const std::string& path, size_t mostBytes) {
  std::error_code isPipe;
  const size_t storedBytes = std::filesystem::file_size(path, isPipe);
  const bool isTooLarge = !isPipe && storedBytes > mostBytes;
  std::ifstream file(path);
  std::string text;
  std::string chunk(64_KiB, '\0');
  while (file && !isTooLarge && text.size() <= mostBytes) {
    file.read(chunk.data(), static_cast<std::streamsize>(chunk.size()));
    text.append(chunk, 0, file.gcount());
  }
  if (isTooLarge || text.size() > mostBytes) {
    throw BadFile("it is larger than " + formatBytes(mostBytes));
  }
  if (!file.eof()) {
    throw BadFile(std::strerror(errno));
  }
  const auto startsWith = [&](const char* mark) { return text.rfind(mark, 0) == 0; };
  if (startsWith("\x1f\x8b")) {
    throw BadFile("it is gzipped; unpack it with gunzip first");
  }
  if (startsWith("\xff\xfe") || startsWith("\xfe\xff")) {
    return fromUtf16(std::move(text));
  }
  text.erase(0, startsWith("\xef\xbb\xbf") ? 3 : 0);
  return text;
}

std::string oneLine(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
  return text;
}

}  // namespace perf::doctor
