// Checks of the GPU's link to the host.
#include <algorithm>

#include "doctor/checks.h"
#include "perf/detail/text.h"

namespace perf::doctor {

double copyGigabytesPerSecond(const Evidence& file, const char* way) {
  const std::string cases =
      format("^(doctor/link/%s|link/%s/engine/512MiB|hipMemcpyAsync/%s/pinned/(16|512)MiB)$", way,
             way, way);
  return file.slowestCase(cases.c_str()).gigabytesPerSecond();
}

namespace {

// The link to the host. Speeds are in GT/s, and rates in GB/s.
struct HostLink {
  explicit HostLink(const Evidence& file)
      : lanes(knownOr(file.number("checkup/lanes"), file.number("device/link/lanes"))),
        speed(file.number("checkup/gigatransfers_per_second")),
        topSpeed(file.number("device/link/gigatransfers_per_second")),
        oneWayRate(
            greater(copyGigabytesPerSecond(file, "H2D"), copyGigabytesPerSecond(file, "D2H"))) {
    outrunsSpeed = oneWayRate > knownOr(speed, topSpeed) * lanes / 8;
    // A virtual machine may hide the slot. No host that has a GPU is older than PCIe 3.0.
    mayHaveOlderSlot = !known(file.number("device/link/slot_lanes")) && !outrunsSpeed &&
                       speed < topSpeed && speed >= 8;
    // An idle Radeon may narrow its link, so the limit counts the lanes under load.
    const double widening = knownOr(greater(1, ratio(lanes, file.number("device/link/lanes"))), 1);
    const double slowing = mayHaveOlderSlot ? speed / topSpeed : 1;
    limitRate = file.number("device/link/bytes_per_second") / 1e9 * (widening * slowing);
  }

  // The data takes a coherent link instead, as on a GH200.
  bool isBypassed() const { return oneWayRate > limitRate; }

  double lanes;  // under load, if they were read then
  double speed;  // under load
  double topSpeed;
  double oneWayRate;  // of the faster direction
  double limitRate;
  bool outrunsSpeed;
  bool mayHaveOlderSlot;
};

constexpr const char* bypassed = "the data does not take the PCIe link";

Finding judgeByFloor(const Finding& finding, const Bounds& bounds, double rate, bool isOverLimit) {
  const double floor = bounds["link.floor_gb_per_s"];
  const Finding plain = finding.showing(format("%.1f GB/s", rate));
  if (rate < floor) {
    return plain.expecting(format("over %g GB/s: only a floor, as no limit is known", floor))
        .bad(bounds.changed().count("link.floor_gb_per_s") > 0
                 ? "The copy is slower than this site accepts."
                 : "The copy is slower than four lanes of PCIe 3.0 would make it.",
             "Run lspci -vv on the host, and compare LnkSta with LnkCap above the GPU.");
  }
  if (isOverLimit) {
    return plain.expecting(format("over %g GB/s: only a floor, as it bypasses PCIe", floor)).ok();
  }
  return finding.okIf(known(rate));
}

// Not every launcher tells how many of its ranks are on this node.
bool sharesNodeWithRanks(const Evidence& file) {
  const double ranks = file.number("local_size");
  return known(ranks) ? ranks > 1 : file.number("local_rank") > 0 || file.number("world_size") > 1;
}

double linkBadPercent(const Evidence& file, const Bounds& bounds) {
  return bounds[matches(file.text("device/name"), "MI250") ? "link.mi250_bad_percent"
                                                           : "link.bad_percent"];
}

Finding judgeByLimit(const Finding& finding, const Evidence& file, const Bounds& bounds,
                     double percent) {
  const bool isLow = percent < linkBadPercent(file, bounds);
  if (isLow && sharesNodeWithRanks(file) && percent > bounds["link.ranks_bad_percent"]) {
    return finding.warn(
        "The ranks of a node copy at once, and may share a PCIe switch or the host's memory.",
        "Run hipPerfDoctor --all-gpus on that node, which checks one GPU at a time.");
  }
  if (isLow) {
    return finding.bad(
        "The link runs below its speed, or the host's memory is far away or overloaded.",
        "Run lspci -vv on each bridge above the GPU, and compare LnkSta with LnkCap.");
  }
  if (percent < bounds["link.warn_percent"]) {
    return finding.warn(
        "The host probably limits it: its memory, another NUMA node or a shared PCIe switch.",
        "Run again while the host and its other GPUs are idle, and compare another GPU.");
  }
  return finding.ok();
}

Finding judgeByPlainCopy(Finding finding, const Bounds& bounds, double percent) {
  const double least = bounds["link.host_bad_percent"];
  finding.expected = format("over %g%% of a plain copy, which it really is", least);
  if (percent < least) {
    return finding.bad("The host platform's link is slower than a plain copy.",
                       "Unset HIPPERF_HOST_FAULT.");
  }
  return finding.okIf(known(percent));
}

Finding checkOneWay(const Evidence& file, const Bounds& bounds, const char* way) {
  const double rate = copyGigabytesPerSecond(file, way);
  const double limit = HostLink(file).limitRate;
  const double percent = 100 * ratio(rate, limit);
  const double percentOfCpu =
      100 * ratio(file.slowestCase("^doctor/cpu-copy$").bestNanoseconds,
                  file.slowestCase(format("^doctor/link/%s$", way).c_str()).bestNanoseconds);
  const double shown = knownOr(percent, percentOfCpu);
  const double least = std::max(bounds["link.warn_percent"], linkBadPercent(file, bounds));
  Finding finding{known(rate, shown) ? format("%.1f GB/s, %.0f%%", rate, shown)
                  : known(rate)      ? format("%.1f GB/s", rate)
                                     : notMeasured,
                  known(limit)
                      ? format("over %g%% of %.1f GB/s, its speed x its lanes", least, limit)
                      : format("over %g GB/s: only a floor, as no limit is known",
                               bounds["link.floor_gb_per_s"])};
  finding.howToJudge = runInFull;
  if (file.isBusy()) {
    return finding.showing(disturbed);
  }
  if (file.isGpu() && (!known(percent) || percent > 100)) {
    return judgeByFloor(finding, bounds, rate, percent > 100);
  }
  return known(percent) ? judgeByLimit(finding, file, bounds, percent)
                        : judgeByPlainCopy(finding, bounds, percentOfCpu);
}

}  // namespace

Finding checkLinkToGpu(const Evidence& file, const Bounds& bounds) {
  return checkOneWay(file, bounds, "H2D");
}

Finding checkLinkFromGpu(const Evidence& file, const Bounds& bounds) {
  return checkOneWay(file, bounds, "D2H");
}

Finding checkLinkBothWays(const Evidence& file, const Bounds& bounds) {
  const HostLink link(file);
  const double rate =
      file.slowestCase("^(doctor/link/both|link/both/engine/512MiB)$").gigabytesPerSecond();
  const double gain = ratio(rate, link.oneWayRate);
  const double least = std::max(bounds["both_ways.warn_ratio"], bounds["both_ways.bad_ratio"]);
  const Finding finding{known(gain)   ? format("%.1f GB/s, %.2f x one way", rate, gain)
                        : known(rate) ? format("%.1f GB/s", rate)
                                      : notMeasured,
                        format("over %g x one way, as each has its own wires", least)};
  if (!isIdleGpu(file)) {
    return leftUnjudged(file, finding);
  }
  if (link.isBypassed()) {
    return finding.expecting(bypassed);
  }
  if (gain < bounds["both_ways.bad_ratio"]) {
    return finding.bad("The two directions obstruct each other in the host or in a PCIe switch.",
                       "Run hipPerfLinkBandwidth --axis direction=both, and compare another slot.");
  }
  if (gain < least) {
    return finding.warn(
        "The directions take turns on one copy engine, or the host's memory limits them.",
        "Run hipPerfLinkBandwidth --axis direction=both, which also tries a kernel.");
  }
  return finding.okIf(known(gain));
}

Finding checkLinkWidth(const Evidence& file, const Bounds& /*bounds*/) {
  const HostLink link(file);
  const double card = file.number("device/link/max_lanes");
  const double slot = file.number("device/link/slot_lanes");
  const double bothEnds = lesser(card, slot);
  const Finding finding{
      known(link.lanes) ? format("x%.0f", link.lanes) : notRead,
      known(bothEnds) ? format("x%.0f: the card has x%.0f and its slot x%.0f", bothEnds, card, slot)
      : known(card)   ? format("x%.0f, which the card has", card)
                      : "the card's width is not known"};
  if (link.isBypassed()) {
    return finding.expecting(bypassed);
  }
  const bool wasLoaded = known(file.number("checkup/lanes")) || known(link.oneWayRate);
  if (link.lanes < card && !wasLoaded && matches(file.text("device/architecture"), "^gfx1")) {
    return finding.expecting("an idle Radeon may use fewer lanes");
  }
  if (link.lanes < bothEnds) {
    return finding.bad("The link came up with fewer lanes than both of its ends have.",
                       "Reseat the card and its riser, and look for a split slot in the BIOS.");
  }
  if (slot < card) {
    return finding.warn("The slot, or a switch above it, has fewer lanes than the card.",
                        "Move the card to a wider slot, if transfers matter to you.");
  }
  // The slot is hidden from here on. Cloud machines often give a card half of its lanes by design.
  constexpr const char* advice =
      "Run lspci -vv on the host, and reseat the card if its slot is wider.";
  if (link.lanes < card / 2) {
    return finding.bad(
        "The link has under half of the card's lanes: a bad contact or a narrow slot.", advice);
  }
  if (link.lanes < card) {
    return finding.warn("The link lacks some of the card's lanes: a narrow slot or a bad contact.",
                        advice);
  }
  return finding.okIf(known(ratio(link.lanes, card)));
}

Finding checkLinkSpeed(const Evidence& file, const Bounds& /*bounds*/) {
  const HostLink link(file);
  const double card = file.number("device/link/max_gigatransfers_per_second");
  const Finding finding{known(link.speed) ? format("%.1f GT/s under load", link.speed) : notRead,
                        known(link.topSpeed)
                            ? format("%.1f GT/s, which both ends can do", link.topSpeed)
                            : "the link's speed is not known"};
  if (link.outrunsSpeed) {
    return finding.expecting("the data is faster than this reading allows");
  }
  if (link.mayHaveOlderSlot) {
    return finding.expecting(format("%.1f GT/s, which the card can do", link.topSpeed))
        .warn("The slot is hidden. It may be of an older PCIe generation, or have a poor signal.",
              "Run lspci -vv on the host, and compare LnkSta with the slot's LnkCap.");
  }
  if (link.speed < link.topSpeed) {
    return finding.bad(
        "The link stays slow under load: a poor signal, power saving or a BIOS setting.",
        "Look for PCIe errors in dmesg, check the BIOS, and reseat the card.");
  }
  if (link.topSpeed < card) {
    return finding.warn(
        format("The card can do %.1f GT/s, but its slot is of an older PCIe generation.", card),
        "Move the card to a faster slot, if transfers matter to you.");
  }
  return finding.okIf(known(ratio(link.speed, link.topSpeed)));
}

}  // namespace perf::doctor
