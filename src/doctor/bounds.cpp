#include "doctor/bounds.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <sstream>

#include "doctor/evidence.h"
#include "doctor/text_file.h"
#include "perf/detail/text.h"
#include "perf/errors.h"
#include "perf/units.h"

namespace perf::doctor {
namespace {

struct Bound {
  const char* name;
  double byDefault;
  const char* meaning;
};

// Users' files hold these names, so a name must not change.
constexpr Bound allBounds[] = {
    // Half of the bus gives under 50% on any card. The lowest published share of a healthy card is
    // 60%, and the two cards named here reach 96%. One channel of DDR4 exceeds the floor.
    {"memory.warn_percent", 70, "Memory warns under this share of its clock x its bus"},
    {"memory.h100_warn_percent", 90, "An H100 80GB HBM3 or an H200 warns under this share"},
    {"memory.bad_percent", 50, "Memory is bad under this share"},
    {"memory.floor_gb_per_s", 5, "Memory is bad under this rate, if its limit is not known"},
    // AMD accepts an MI300A whose kernels reach from 41% to 54%.
    {"memory.mi300a_warn_percent", 40, "The memory of an MI300A warns under this share"},
    {"memory.mi300a_bad_percent", 30, "The memory of an MI300A is bad under this share"},
    // In one study of a fleet, 83% of the nodes with over 10 remapped errors had become slower.
    {"retired.warn_count", 10, "More remapped rows or bad pages than this give a warning"},
    // These are shares of the highest clock, which a card with a low power cap does not hold. The
    // dies of one GPU can have clocks of their own.
    {"compute.warn_percent", 70, "Arithmetic warns under this share of its lanes x its clock"},
    {"compute.h100_warn_percent", 90, "An H100 80GB HBM3 or an H200 warns under this share"},
    {"compute.bad_percent", 40, "Arithmetic is bad under this share"},
    {"compute.unit_bad_percent", 70, "A compute unit is bad under this share of the median one"},
    // A healthy card slows a little as it warms up.
    {"burn.warn_percent", 85, "A burn warns if a fifth of it is under this share of the best"},
    {"burn.bad_percent", 60, "A burn is bad under this share"},
    // At its power cap an H100 keeps about two thirds. A card with a small cap keeps less.
    {"burn.clock_bad_percent", 25,
     "A burn is bad if its mean clock is under this share of the top"},
    // Packets cost 12% or more, so half of the lanes give under 45%.
    {"link.warn_percent", 70, "The link warns under this share of its speed x its lanes"},
    {"link.bad_percent", 45, "The link is bad under this share"},
    {"link.ranks_bad_percent", 15, "The same, when several ranks of a node copy at once"},
    {"link.floor_gb_per_s", 2, "The link is bad under this rate, if its limit is not known"},
    {"link.host_bad_percent", 25, "The host platform is bad under this share of a plain copy"},
    // The published floor for a healthy MI250 is 12 GB/s, which is 38%.
    {"link.mi250_bad_percent", 35, "The link of an MI250 or MI250X is bad under this share"},
    // Each direction has its own wires, and directions that take turns gain nothing.
    {"both_ways.warn_ratio", 1.05, "Two directions warn under this multiple of the faster one"},
    {"both_ways.bad_ratio", 0.5, "Two directions are bad under this multiple"},
    // A detour through the host crosses a link twice, and so reaches half.
    {"peer.warn_percent", 50, "A link to a GPU warns under this share of that to the host"},
    {"peer.bad_percent", 10, "A link to a GPU is bad under this share"},
    // PCIe 5.0 x16 carries 63 GB/s. The least between two GPUs of a board is an A100's 100 GB/s.
    {"peer.nvlink_bad_gb_per_s", 64, "On an NVLink board, a link to a GPU is bad under this rate"},
    // These warn at about five times what an H100 or an H200 takes.
    {"launch.warn_us", 20, "The call that launches an empty kernel warns over this time"},
    {"launch.warn_percent", 85, "That call warns over this share of a launch and its wait"},
    {"launch.bad_us", 200, "That call is bad over this time"},
    {"wait.warn_us", 50, "A launch and its wait warn over this time"},
    {"wait.bad_us", 500, "A launch and its wait are bad over this time"},
    {"overlap.warn_percent", 50, "A copy beside a kernel must save this share of the shorter"},
    {"allocation.warn_ms", 5, "A hipMalloc of 16 MiB warns over this time"},
    {"allocation.bad_ms", 100, "That hipMalloc is bad over this time"},
    {"cpus.warn_count", 2, "Fewer usable CPUs, or a smaller quota, give a warning"},
    {"power_cap.warn_percent", 95, "The power cap warns under this share of the default"},
    {"strict", 0, "With 1, as with --strict, every warning is bad"},
};

const Bound* boundNamed(const std::string& name) {
  const auto* found = std::find_if(std::begin(allBounds), std::end(allBounds),
                                   [&](const Bound& bound) { return bound.name == name; });
  return found != std::end(allBounds) ? found : nullptr;
}

std::string withoutSpaceAround(const std::string& text) {
  const size_t first = text.find_first_not_of(" \t\r");
  return first == std::string::npos
             ? ""
             : text.substr(first, text.find_last_not_of(" \t\r") + 1 - first);
}

// Returns the bound that a line sets, and its value.
std::pair<const Bound*, double> settingIn(const std::string& line) {
  const size_t equals = line.find('=');
  if (equals == std::string::npos) {
    throw BadFile("a line must read NAME = NUMBER");
  }
  const std::string name = withoutSpaceAround(line.substr(0, equals));
  const std::string text = withoutSpaceAround(line.substr(equals + 1));
  const Bound* bound = boundNamed(name);
  if (bound == nullptr) {
    throw BadFile(format("no bound is named '%.60s'; --show-limits lists them", name.c_str()));
  }
  const int most = matches(name, "_percent$") ? 100 : 1'000'000;
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (text.empty() || end != text.c_str() + text.size() || !(value >= 0 && value <= most)) {
    throw BadFile(
        format("%s takes a number from 0 to %d, not '%.60s'", bound->name, most, text.c_str()));
  }
  return {bound, value};
}

}  // namespace

Bounds::Bounds(const Options& options, std::map<std::string, double> stored) {
  if (options.limitsPath.empty()) {
    changed_ = std::move(stored);
  } else {
    read(options.limitsPath);
  }
  if (options.strict) {
    changed_["strict"] = 1;
  }
}

void Bounds::read(const std::string& path) {
  int lineNumber = 0;
  try {
    // Each process of --all-gpus or of `hipperf run` reads the file, and would find a pipe empty.
    if (std::error_code absent; std::filesystem::is_other(path, absent)) {
      throw BadFile("not a regular file");
    }
    const std::string text = readTextFile(path, 1_MiB);
    if (text.find_first_not_of(" \t\r\n") == std::string::npos) {
      throw BadFile("it is empty");
    }
    const char lineEnd = text.find('\n') == std::string::npos ? '\r' : '\n';
    std::istringstream lines(text);
    std::set<const Bound*> seen;
    for (std::string line; std::getline(lines, line, lineEnd);) {
      ++lineNumber;
      line = withoutSpaceAround(line.substr(0, line.find('#')));
      if (line.empty()) {
        continue;
      }
      const auto [bound, value] = settingIn(line);
      if (!seen.insert(bound).second) {
        throw BadFile(format("%s is set twice", bound->name));
      }
      if (value != bound->byDefault) {
        changed_[bound->name] = value;
      }
    }
  } catch (const BadFile& error) {
    const std::string place = lineNumber > 0 ? format(", line %d", lineNumber) : "";
    throw UsageError(oneLine(
        format("Bad limits argument: %s%s: %s", path.c_str(), place.c_str(), error.what())));
  }
}

double Bounds::operator[](const std::string& name) const {
  const Bound* bound = boundNamed(name);
  if (bound == nullptr) {
    throw Failure("a check asks for a bound that is not in the table: " + name);
  }
  return changed_.count(name) > 0 ? changed_.at(name) : bound->byDefault;
}

std::string Bounds::listing() const {
  std::string text = "# The bounds of the health checks. Edit a copy, and give it to --limits.";
  for (const Bound& bound : allBounds) {
    const std::string setting = format("%s = %.15g", bound.name, (*this)[bound.name]);
    text += format("\n%-30s # %s", setting.c_str(), bound.meaning);
  }
  return text;
}

}  // namespace perf::doctor
