// The common HIP runtime API, run on the CPU (docs/host-platform.md).
//
// It is strict. It returns an error for a copy kind that does not match the memory, a range past
// its allocation, a second free, a destroyed handle, an impossible launch, a graph with a cycle and
// a wait that would hang a GPU. tests/unit/host_platform_test.cpp has examples.
// Where dependencies leave a choice, a graph runs its newest node first, so that a missing
// dependency gives a wrong result.
//
// It differs from a GPU's runtime in these ways:
// - Nothing runs at the same time, so a kernel that spins until a later thread acts never ends.
// - All memory is host memory. It does not notice the host reading device memory, or a kernel
//   going out of bounds. An asynchronous copy reads even a pageable source only when it runs.
// - warpSize is 1, and there are no warp functions, textures or extern __shared__ arrays. In a
//   kernel with barriers, a thread has 128 KiB of stack.
// - Only a program's own source may use <<<...>>>. Headers use HIP_LAUNCH or hipLaunchKernelGGL.
// - A symbol must be passed as HIP_SYMBOL(variable), and has one copy for all devices. A kernel's
//   address must come from perf::platform::kernelAddress(kernel).
// - A global object's constructor or destructor must not make a HIP call.
// - A new object may get the address of a destroyed one, and the stale handle is then accepted.
// - A pool reuses no memory. Prefetches, advice and compute unit masks are only checked.
// - A capture covers one stream. The 3D and Param2D copies take no arrays.
// - Only whole pages can be exported to another process. Recording a shared event runs the stream.
// - A module is a shared object. A kernel launched from one takes one pointer and has one thread.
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
