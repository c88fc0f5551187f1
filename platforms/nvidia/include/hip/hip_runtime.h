// The common HIP runtime API, mapped onto CUDA 12 and 13.
//
// Calls that only CUDA's driver API has, such as hipMemcpyHtoD, go straight to the driver.
// hipMemcpyWithStream is an asynchronous copy and a wait. Coherent and non-coherent host memory are
// the same thing. Contexts, textures, half precision and cooperative groups are not mapped.
//
// To add a call that CUDA has with the same parameters, add one #define to the header for its
// subject. If the parameters differ, add an inline function with HIP's signature. Then declare the
// call on the host platform too, if only with HIPHOST_UNIMPLEMENTED.
#pragma once

#include <cuda_runtime.h>

#include "hip/nvidia/attributes.h"
#include "hip/nvidia/batches_3d.h"
#include "hip/nvidia/devices.h"
#include "hip/nvidia/errors.h"
#include "hip/nvidia/extensions.h"
#include "hip/nvidia/graphs.h"
#include "hip/nvidia/launches.h"
#include "hip/nvidia/memory.h"
#include "hip/nvidia/modules.h"
#include "hip/nvidia/pools.h"
#include "hip/nvidia/streams.h"
#include "hip/nvidia/transfers.h"
#include "hip/nvidia/vectors.h"
#include "hip/nvidia/virtual_memory.h"
