// Peer access between any number of GPU pairs.
#pragma once

#include <algorithm>
#include <list>
#include <vector>

#include "perf/device.h"
#include "perf/handles.h"

namespace perf {

// The access lasts for as long as this lives.
class PeerLinks {
 public:
  // Skips the case if `from` cannot reach `to`. The way back is opened too where it exists, since
  // the runtime may give a copy to an engine at either end.
  void open(int from, int to) {
    if (from != to) {
      openOneWay(from, to);
      if (canAccessPeer(to, from)) {
        openOneWay(to, from);
      }
    }
  }

 private:
  void openOneWay(int from, int to) {
    if (std::find(opened_.begin(), opened_.end(), std::pair(from, to)) == opened_.end()) {
      access_.emplace_back(from, to);
      opened_.emplace_back(from, to);
    }
  }

  std::list<PeerAccess> access_;
  std::vector<std::pair<int, int>> opened_;
};

}  // namespace perf
