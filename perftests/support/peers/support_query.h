// The case of hipPerfBufferCopySpeedP2P that lists which GPUs each GPU can reach.
#pragma once

#include "perf/perf.h"

namespace peers {

struct Reach {
  int from;
  int to;
  bool possible;
};

inline std::vector<Reach> survey() {
  int gpus = 0;
  HIPCHECK(hipGetDeviceCount(&gpus));
  std::vector<Reach> answers;
  for (int from = 0; from < gpus; ++from) {
    for (int to = 0; to < gpus; ++to) {
      if (to != from) {
        answers.push_back({from, to, perf::canAccessPeer(from, to)});
      }
    }
  }
  return answers;
}

inline void verifyAccessOpens(const std::vector<Reach>& answers) {
  for (const Reach& reach : answers) {
    if (reach.possible) {
      const perf::PeerAccess trial(reach.from, reach.to);
    }
  }
}

inline std::string peersOf(const std::vector<Reach>& answers, int gpu, bool possible) {
  std::string list;
  for (const Reach& reach : answers) {
    if (reach.from == gpu && reach.possible == possible) {
      list += perf::format("gpu#%d ", reach.to);
    }
  }
  return list.empty() ? "NONE " : list;
}

// Runs the case and prints the lists. Its figure is the time that the queries take, and appears
// only in the result file.
inline void runSupportQuery(perf::Suite& suite) {
  std::vector<Reach> answers;
  const auto result = suite.run({"p2p", perf::axis("method", "support-query")}, [&](perf::Case& c) {
    c.expect([&] { answers.clear(); }, [&] { verifyAccessOpens(answers); });
    c.timeOnHost([&] { answers = survey(); });
  });
  if (!result) {
    return;
  }
  suite.print(perf::format("Total no. of  available gpu #%d\n", perf::deviceCount()));
  for (int gpu = 0; gpu < perf::deviceCount(); ++gpu) {
    suite.print(perf::format("for gpu#%d %s", gpu, perf::device(gpu).name.c_str()));
    suite.print("    peer2peer supported : " + peersOf(answers, gpu, true));
    suite.print("    peer2peer not supported : " + peersOf(answers, gpu, false) + "\n");
  }
  suite.print(
      "\nNote: For non-supported peer2peer devices, memcopy will use/follow the normal behaviour "
      "(GPU1-->host then host-->GPU2)\n\n");
}

}  // namespace peers
