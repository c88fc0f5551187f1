// The directions in which a copy can move bytes.
#pragma once

#include <optional>
#include <vector>

#include "perf/allocation.h"
#include "perf/name.h"

namespace perf {

enum class Peer { none, accessEnabled, accessDisabled };

struct Direction {
  const char* name;
  hipMemcpyKind kind;
  Memory source;
  Memory destination;
  Peer peer = Peer::none;
};

// Returns every direction of these kinds. hipMemcpyDeviceToDevice includes the two peer directions.
std::vector<Direction> directions(std::initializer_list<hipMemcpyKind> kinds);
std::vector<Direction> allDirections();

// Starts a case's name with the axes `api`, `direction` and `memory` or `peer_access`, as in
// hipMemcpy/H2D/pinned.
Name copyName(const std::string& api, const Direction& direction);

// The places where a direction starts and ends on this machine. The constructor enables peer access
// if the direction asks for it, and skips a peer case that cannot run here.
class Ends {
 public:
  explicit Ends(const Direction& direction);

  const Place source;
  const Place destination;

 private:
  std::optional<PeerAccess> outwards_;
  std::optional<PeerAccess> inwards_;
};

}  // namespace perf
