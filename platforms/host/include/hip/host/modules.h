// Modules. On the host platform, a module is a shared object and its kernels are C functions.
#pragma once

#include "hip/host/types.h"

namespace hiphost {
struct Module;
struct ModuleKernel;
}  // namespace hiphost

using hipModule_t = hiphost::Module*;
using hipFunction_t = hiphost::ModuleKernel*;

hipError_t hipModuleLoad(hipModule_t* module, const char* path);
hipError_t hipModuleUnload(hipModule_t module);
hipError_t hipModuleGetFunction(hipFunction_t* kernel, hipModule_t module, const char* name);

// The kernel must take one pointer, because a shared object does not describe its parameters. A
// launch of more than one thread returns hipErrorNotSupported, because the shared object has its
// own copy of threadIdx, which the runtime cannot set.
hipError_t hipModuleLaunchKernel(hipFunction_t kernel, unsigned gridX, unsigned gridY,
                                 unsigned gridZ, unsigned blockX, unsigned blockY, unsigned blockZ,
                                 unsigned sharedBytes, hipStream_t stream, void** arguments,
                                 void** extra);

HIPHOST_UNIMPLEMENTED(hipModuleLoadData, hipModule_t*, const void*);
HIPHOST_UNIMPLEMENTED(hipModuleGetGlobal, hipDeviceptr_t*, size_t*, hipModule_t, const char*);
HIPHOST_UNIMPLEMENTED(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, int*, hipFunction_t, int,
                      size_t);
HIPHOST_UNIMPLEMENTED(hipModuleOccupancyMaxPotentialBlockSize, int*, int*, hipFunction_t, size_t,
                      int);
