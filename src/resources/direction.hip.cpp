#include "perf/detail/direction.h"

#include <algorithm>

#include "perf/device.h"

namespace perf {
namespace {

constexpr Direction table[] = {
    {"H2D/pageable", hipMemcpyHostToDevice, Memory::pageable, Memory::device},
    {"H2D/pinned", hipMemcpyHostToDevice, Memory::pinned, Memory::device},
    {"D2H/pageable", hipMemcpyDeviceToHost, Memory::device, Memory::pageable},
    {"D2H/pinned", hipMemcpyDeviceToHost, Memory::device, Memory::pinned},
    {"H2H/pageable-pageable", hipMemcpyHostToHost, Memory::pageable, Memory::pageable},
    {"H2H/pageable-pinned", hipMemcpyHostToHost, Memory::pageable, Memory::pinned},
    {"H2H/pinned-pageable", hipMemcpyHostToHost, Memory::pinned, Memory::pageable},
    {"H2H/pinned-pinned", hipMemcpyHostToHost, Memory::pinned, Memory::pinned},
    {"D2D", hipMemcpyDeviceToDevice, Memory::device, Memory::device},
    {"peer/enabled", hipMemcpyDeviceToDevice, Memory::device, Memory::device, Peer::accessEnabled},
    {"peer/disabled", hipMemcpyDeviceToDevice, Memory::device, Memory::device,
     Peer::accessDisabled},
};

// Returns the other GPU of a peer copy. The cases with and without peer access use the same pair,
// so that they can be compared.
int peerOf(int self) {
  skipUnless(deviceCount() > 1, "needs two GPUs");
  for (int step = 1; step < deviceCount(); ++step) {
    const int other = (self + step) % deviceCount();
    if (canAccessPeer(self, other) && canAccessPeer(other, self)) {
      return other;
    }
  }
  return (self + 1) % deviceCount();
}

}  // namespace

std::vector<Direction> directions(std::initializer_list<hipMemcpyKind> kinds) {
  std::vector<Direction> chosen;
  std::copy_if(std::begin(table), std::end(table), std::back_inserter(chosen),
               [&](const Direction& direction) {
                 return std::find(kinds.begin(), kinds.end(), direction.kind) != kinds.end();
               });
  return chosen;
}

std::vector<Direction> allDirections() { return {std::begin(table), std::end(table)}; }

Name copyName(const std::string& api, const Direction& direction) {
  const std::string text = direction.name;
  const size_t slash = text.find('/');
  const std::string detail = slash == std::string::npos ? "" : text.substr(slash + 1);
  const Name name{axis("api", api), axis("direction", text.substr(0, slash))};
  if (direction.peer != Peer::none) {
    return name.then({axis("peer_access", detail)});
  }
  return name.then({detail.empty() ? axis("memory", "device").hidden() : axis("memory", detail)});
}

Ends::Ends(const Direction& direction)
    : source(direction.source),
      destination(direction.destination,
                  direction.peer == Peer::none ? source.device : peerOf(source.device)) {
  if (direction.peer == Peer::accessEnabled) {
    outwards_.emplace(source.device, destination.device);
    inwards_.emplace(destination.device, source.device);
  }
}

}  // namespace perf
