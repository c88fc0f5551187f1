#pragma once

namespace perf {

// Tells the watchdog of --timeout that the run is still making progress. The harness calls this
// after every pass, so a case needs it only inside a step that can take minutes.
void reportProgress();

}  // namespace perf
