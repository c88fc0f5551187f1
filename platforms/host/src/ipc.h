// Lets the freeing of device memory undo its export to other processes.
#pragma once

namespace hiphost {

// Gives the allocation private pages again. Does nothing if it was never exported.
void endExport(void* data);

}  // namespace hiphost
