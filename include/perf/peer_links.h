// Peer access between any number of GPU pairs.
#pragma once

#include <map>
#include <utility>

#include "perf/device.h"
#include "perf/handles.h"

namespace perf {

// Enables peer access for the pairs given to open(), and disables it when it is destroyed.
class PeerLinks {
 public:
  // Lets `from` reach `to`, and skips the case if it cannot. It also enables the opposite direction
  // where that is possible, since the runtime may use a copy engine at either end.
  void open(int from, int to) {
    if (from != to) {
      openOneWay(from, to);
      if (canAccessPeer(to, from)) {
        openOneWay(to, from);
      }
    }
  }

 private:
  void openOneWay(int from, int to) { opened_.try_emplace({from, to}, from, to); }

  std::map<std::pair<int, int>, PeerAccess> opened_;
};

}  // namespace perf
