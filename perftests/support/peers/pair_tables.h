// The cases of hipPerfBufferCopySpeedP2P, and the tables that it prints of them.
#pragma once

#include <algorithm>
#include <utility>

#include "perf/perf.h"

namespace peers {

// Successive copies use successive parts of buffers of up to this size.
constexpr size_t walkBytes = 512_MiB;

enum class Ways { one, both };
enum class Method { memcpy, kernel };
enum class Clock { host, events };

struct Mode {
  Ways ways;
  Method method;
  Clock clock;

  const char* methodLabel() const {
    return method == Method::kernel ? "copy kernel" : "hipMemcpyAsync()";
  }
  const char* clockLabel() const { return clock == Clock::host ? "CPU" : "GPU"; }
};

struct Variant {
  Mode mode;
  size_t copies;
  int from;
  int to;
  size_t bytes;

  // Returns the number of parts in each buffer. That many copies cover the buffers once.
  size_t slots() const { return std::clamp<size_t>(walkBytes / bytes, 1, copies); }
};

// Returns the line to print in place of a pair's table, if the pair has no peer access.
inline std::optional<std::string> refusalOf(const Variant& v) {
  const auto reaches = [](int from, int to) { return from == to || perf::canAccessPeer(from, to); };
  if (!reaches(v.from, v.to)) {
    return v.mode.ways == Ways::one
               ? perf::format("Gpu%d cannot access Gpu%d, Skipped", v.from, v.to)
               : perf::format("currentGpu %d cannot access peerGpu %d", v.from, v.to);
  }
  if (v.mode.ways == Ways::both && !reaches(v.to, v.from)) {
    return perf::format("peerGpu %d cannot access currentGpu %d", v.to, v.from);
  }
  return std::nullopt;
}

inline std::string kibibytesText(size_t bytes) {
  return perf::format("%.10g", static_cast<double>(bytes) / 1_KiB);
}

inline std::string headingOf(const Variant& v) {
  const std::string how = perf::format("by %s, Timing %s, Iterations %zu\n", v.mode.methodLabel(),
                                       v.mode.clockLabel(), v.copies);
  const std::string columns = "Time(ms)       Bandwidth(GB/s)";
  if (v.mode.ways == Ways::one) {
    return perf::format("Uni: Gpu%d -> Gpu%d ", v.from, v.to) + how + "Size(KB)          " +
           columns;
  }
  return perf::format("Bi: Gpu%d <-> Gpu%d ", v.from, v.to) + how +
         perf::format("Gpu%d -> Gpu%d%41s**      Gpu%d -> Gpu%d\n", v.from, v.to, "", v.to,
                      v.from) +
         "Size(KB)          " + columns + "             " + columns;
}

inline std::string lineOf(const Variant& v, const perf::Result& result) {
  const auto figures = [&](double nanoseconds) {
    return perf::format("%-9.6f,        %.8f", nanoseconds / 1e6,
                        static_cast<double>(v.bytes) / nanoseconds);
  };
  return perf::format("%8s,         ", kibibytesText(v.bytes).c_str()) +
         (v.mode.ways == Ways::one ? figures(1e9 * result.seconds.median)
                                   : figures(result.counter("out_ns")) + ",              " +
                                         figures(result.counter("back_ns")));
}

// Collects and prints the time table and the bandwidth table that end each mode. They show the
// largest size that was measured.
class Matrices {
 public:
  void add(const Variant& v, const perf::Result& result) {
    if (v.bytes > bytes_) {
      bytes_ = v.bytes;
      cells_.assign(gpus_ * gpus_, std::nullopt);
    }
    if (v.bytes == bytes_) {
      const double nanoseconds = v.mode.ways == Ways::one
                                     ? 1e9 * result.seconds.median
                                     : (result.counter("out_ns") + result.counter("back_ns")) / 2;
      cells_[v.from * gpus_ + v.to] = {nanoseconds / 1e6, result.bytesPerSecond() / 1e9};
    }
  }

  void print(perf::Suite& suite, const Mode& mode, size_t copies) const {
    if (cells_.empty()) {
      return;
    }
    for (const auto& [title, figure] :
         {std::pair("Time Table(ms)", &Cell::milliseconds),
          std::pair("Bandwith Table(GB/s)", &Cell::gigabytesPerSecond)}) {
      suite.print(perf::format("%s %s %s, Timing %s, Data %s KB, Iterations %zu",
                               mode.ways == Ways::one ? "Unidirectional" : "Bidirectional",
                               mode.methodLabel(), title, mode.clockLabel(),
                               kibibytesText(bytes_).c_str(), copies));
      suite.print(tableOf(figure));
    }
  }

 private:
  struct Cell {
    double milliseconds;
    double gigabytesPerSecond;
  };

  std::string tableOf(double Cell::*figure) const {
    std::string header = "   ";
    std::string rows;
    for (size_t from = 0; from < gpus_; ++from) {
      header += perf::format("%9zu ", from);
      rows += perf::format("\n%6zu ", from);
      for (size_t to = 0; to < gpus_; ++to) {
        const std::optional<Cell>& cell = cells_[from * gpus_ + to];
        rows += cell ? perf::format("%8.6f ", (*cell).*figure) : "     n/a ";
      }
    }
    return header + rows;
  }

  size_t gpus_ = perf::deviceCount();
  size_t bytes_ = 0;
  std::vector<std::optional<Cell>> cells_;
};

}  // namespace peers
