// Lets another call, such as hipExtLaunchKernel, record an event.
#pragma once

#include "hip/hip_runtime.h"

namespace hiphost {

void recordEvent(hipEvent_t event, hipStream_t stream);

}  // namespace hiphost
