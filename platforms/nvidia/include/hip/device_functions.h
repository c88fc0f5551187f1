// On this platform, hip_runtime.h holds what ROCm declares in this header.
#pragma once

#include "hip/hip_runtime.h"
