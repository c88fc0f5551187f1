// Runs one program after another in this process, to save starting the runtime for each.
//
// cmake/link-program links a program a second time, as the module NAME.so, unless it needs a
// process of its own. tools/hipperf/processes/server.py starts any one program with HIPPERF_SERVE
// set to a socket, and then sends a request for each module that is to run:
//
//   words   the module's path, the place in a pair, and the command line, each ended by a null
//   files   the one for stdout and stderr and, in a pair, the two of HIPPERF_PARTNER
//
// The reply is the value that the module's main() returned, as text, or "unloadable".
//
// In a wheel, the executable takes its own main() from its module (cmake/link-launcher). A request
// for that module then enters main() a second time, so serveIfAsked() must come before any work.
#pragma once

namespace perf {

// Returns at once unless HIPPERF_SERVE is set. Otherwise it exits when the socket is closed.
// With HIPPERF_HOLD it first calls `startRuntime`, and so keeps the driver ready for other
// processes.
void serveIfAsked(void (*startRuntime)());

// Says whether the hipperf command has set HIPPERF_PROGRESS. It then needs to know which case
// started last and which are pending, so that it can go on after a crash.
bool isRunInRounds();

}  // namespace perf
