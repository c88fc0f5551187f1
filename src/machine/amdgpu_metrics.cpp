// The offsets and numbers here are those of the kernel's kgd_pp_interface.h.
#include "machine/amdgpu_metrics.h"

#include <array>
#include <cstring>
#include <fstream>
#include <map>
#include <string_view>

namespace perf {
namespace {

// Returns `count` numbers of `bytes` each, or none if the table ends before they do.
std::vector<uint64_t> numbersAt(std::string_view table, size_t offset, size_t bytes,
                                size_t count = 1) {
  std::vector<uint64_t> numbers(offset + count * bytes <= table.size() ? count : 0);
  for (uint64_t& number : numbers) {
    std::memcpy(&number, &table[offset], bytes);
    offset += bytes;
  }
  return numbers;
}

// The driver fills a field that the GPU lacks with ones.
std::optional<uint64_t> fieldAt(std::string_view table, size_t offset, size_t bytes) {
  const std::vector<uint64_t> field = numbersAt(table, offset, bytes);
  const uint64_t ones = UINT64_MAX >> (64 - 8 * bytes);
  return field.empty() || field[0] == ones ? std::nullopt : std::optional(field[0]);
}

std::optional<LimitCycles> cyclesOf(const std::vector<uint64_t>& counts) {
  const auto at = [&](size_t place) { return static_cast<uint32_t>(counts[place]); };
  if (counts.size() != 6 || at(0) == UINT32_MAX) {
    return std::nullopt;
  }
  return LimitCycles{at(0), at(1), at(2), at(3), at(4), at(5)};
}

// Revision 1.9 is a packed list. Each attribute has eight bytes that give its type, its ID and the
// number of its values, and then those values.
AmdgpuMetrics fromAttributes(std::string_view table) {
  constexpr uint64_t firstCyclesId = 9;
  constexpr uint64_t xgmiLinksId = 31;
  std::map<uint64_t, std::vector<uint64_t>> values;
  size_t offset = 8;
  for (uint64_t left = fieldAt(table, 4, 4).value_or(0); left > 0; --left) {
    const uint64_t head = fieldAt(table, offset, 8).value_or(UINT64_MAX);
    const uint64_t type = (head >> 20) & 15;
    if (type > 7) {
      break;
    }
    // The types are unsigned and signed in turn, of 1, 2, 4 and 8 bytes.
    const size_t bytes = size_t{1} << (type / 2);
    const size_t count = head & 1023;
    values[(head >> 10) & 1023] = numbersAt(table, offset + 8, bytes, count);
    offset += 8 + count * bytes;
  }
  std::vector<uint64_t> counts;
  for (uint64_t id = firstCyclesId; id < firstCyclesId + 6; ++id) {
    counts.insert(counts.end(), values[id].begin(), values[id].end());
  }
  AmdgpuMetrics metrics;
  metrics.cycles = cyclesOf(counts);
  metrics.xgmiLinks = values[xgmiLinksId];
  return metrics;
}

}  // namespace

AmdgpuMetrics readAmdgpuMetrics(const std::filesystem::path& file) {
  std::array<char, 4096> page = {};  // sysfs gives no more
  std::ifstream stream(file, std::ios::binary);
  stream.read(page.data(), page.size());
  const std::string_view table(page.data(), stream.gcount());
  AmdgpuMetrics metrics;
  switch (page[2] == 1 ? page[3] : 0) {
    case 3:
      metrics.limitBits = fieldAt(table, 112, 8);
      metrics.hotspotCelsius = metrics.limitBits ? fieldAt(table, 6, 2) : std::nullopt;
      break;
    case 4:
    case 5:
      // These have a field throttle_status, but the driver always writes 0 into it.
      metrics.hotspotCelsius = fieldAt(table, 4, 2);
      metrics.memoryCelsius = fieldAt(table, 6, 2);
      break;
    case 6:
      metrics.cycles = cyclesOf(numbersAt(table, 32, 4, 6));
      break;
    case 7:
    case 8:
      metrics.cycles = cyclesOf(numbersAt(table, 40, 4, 6));
      metrics.xgmiLinks = numbersAt(table, 264, 2, 8);
      break;
    case 9:
      return fromAttributes(table);
    default:
      break;
  }
  return metrics;
}

}  // namespace perf
