// The check of the links to the other GPUs: whether they are up, and how fast they are.
#include <algorithm>

#include "doctor/checks.h"
#include "perf/detail/text.h"

namespace perf::doctor {
namespace {

// These GPUs sit on a board that joins all of them with all of their NVLinks. On any other, a link
// may be down by design: a card may have no bridge, and an H100 PCIe uses 12 of its 18 links.
bool isOnNvlinkBoard(const Evidence& file) {
  return matches(file.text("device/name"),
                 "A100-SXM[^ ]*$|^NVIDIA (H100( 80GB HBM3)?|H200|G?B[23]00)( SXM.*)?$");
}

bool isOnXgmiBoard(const Evidence& file) {
  const std::string name = file.text("device/name");
  return matches(name, "MI250") ||
         (matches(file.text("device/architecture"), "^gfx9(42|50)") && !matches(name, "MI350P"));
}

bool lacksPeerAccess(const FailedCase& skip) {
  return matches(skip.name, "^doctor/peer/") && matches(skip.reason, "no peer access");
}

bool fellBackToPcie(const Evidence& file, const Bounds& bounds, double rate) {
  if ((isOnXgmiBoard(file) || isOnNvlinkBoard(file)) &&
      std::any_of(file.skips.begin(), file.skips.end(), lacksPeerAccess)) {
    return true;
  }
  // One xGMI link is no faster than PCIe, so only the driver can tell them apart.
  if (isOnXgmiBoard(file)) {
    return file.number("checkup/peers_over_pcie") > 0;
  }
  return isOnNvlinkBoard(file) && file.number("device_count") > 1 &&
         (file.number("checkup/peer_links_up") == 0 ||
          (isIdleGpu(file) && rate < bounds["peer.nvlink_bad_gb_per_s"]));
}

Finding judgePeerRate(const Evidence& file, const Bounds& bounds, const Finding& finding,
                      double rate) {
  // A coherent link to the host is far faster than any peer's, so it counts as PCIe 5.0 x16.
  constexpr double mostHostRate = 63;
  const double ofHost = ratio(rate, lesser(copyGigabytesPerSecond(file, "D2H"), mostHostRate));
  if (!isIdleGpu(file)) {
    return leftUnjudged(file, finding);
  }
  if (ofHost < bounds["peer.bad_percent"] / 100) {
    return finding.bad("A link between the GPUs is down, or the CPU forwards their traffic badly.",
                       "Look at nvidia-smi topo -m or amd-smi topology, and at ACS in lspci -vv.");
  }
  if (ofHost < bounds["peer.warn_percent"] / 100) {
    return finding.warn("The traffic probably crosses the CPU or a second socket.",
                        "Run hipPerfLinkBandwidth, which measures every pair of GPUs.");
  }
  return finding.okIf(known(ofHost));
}

}  // namespace

// A job may see one GPU of a node, whose links the driver describes all the same.
bool hasPeers(const Evidence& file) {
  return file.number("device_count") > 1 || file.number("checkup/peer_links_up") > 0 ||
         file.number("checkup/peer_links_lost") > 0 ||
         (isOnXgmiBoard(file) && file.number("checkup/peers_over_pcie") > 0);
}

Finding checkPeerLinks(const Evidence& file, const Bounds& bounds) {
  const Row slowest = file.slowestCase("^doctor/peer/");
  const double rate = slowest.gigabytesPerSecond();
  const double up = file.number("checkup/peer_links_up");
  const double down = file.number("checkup/peer_links_down");
  const bool seesPeers = file.number("device_count") > 1;
  const Finding state{known(up, down) ? format("%.0f of %.0f up", up, up + down) : notMeasured,
                      "every link that is in use stays up"};
  const Finding speed{known(rate) && !slowest.gpuAxis.empty()
                          ? format("%.1f GB/s to GPU %s", rate, slowest.gpuAxis.c_str())
                          : state.figure,
                      isOnNvlinkBoard(file) ? format("over %g GB/s, which PCIe cannot reach",
                                                     bounds["peer.nvlink_bad_gb_per_s"])
                                            : "the slowest beats a detour through the host"};
  constexpr const char* look =
      "Look at nvidia-smi nvlink -s or amd-smi xgmi on each GPU, and have the GPUs reset.";
  if (file.number("checkup/peer_links_lost") > 0) {
    return state.bad("A link to another GPU went down during this check.", look);
  }
  if (fellBackToPcie(file, bounds, rate)) {
    return speed.expecting("NVLink or xGMI joins the GPUs of this board")
        .bad("Traffic to another GPU has fallen back to PCIe. Either GPU may be at fault.", look);
  }
  // An MI300A can use some of its links for PCIe.
  const bool usesAllLinks = isOnNvlinkBoard(file) || (isOnXgmiBoard(file) && !isMi300a(file));
  if (usesAllLinks && up > 0 && down > 0) {
    return seesPeers
               ? state.bad("Some of the links to the other GPUs are down.", look)
               : state.warn("Some links are down. A virtual machine may be meant to lack them.",
                            look);
  }
  Finding finding = seesPeers ? judgePeerRate(file, bounds, speed, rate) : state.okIf(up > 0);
  if (usesAllLinks && seesPeers && down > 0 && finding.verdict != "bad") {
    return state.warn("No link is reported up. The firmware may be too old to report them.", look);
  }
  return finding;
}

}  // namespace perf::doctor
