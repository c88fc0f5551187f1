// The common HIP runtime API, run on the CPU (docs/host-platform.md).
#pragma once

#include "hip/host/api.h"
#include "hip/host/attributes.h"
#include "hip/host/batches_3d.h"
#include "hip/host/errors.h"
#include "hip/host/extensions.h"
#include "hip/host/graphs.h"
#include "hip/host/kernel_language.h"
#include "hip/host/launch.h"
#include "hip/host/modules.h"
#include "hip/host/pools.h"
#include "hip/host/types.h"
#include "hip/host/vectors.h"
#include "hip/host/virtual_memory.h"
