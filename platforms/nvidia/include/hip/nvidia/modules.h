// Modules. They belong to the context that hipSetDevice made current.
#pragma once

#include "hip/nvidia/driver.h"

using hipModule_t = CUmodule;
using hipFunction_t = CUfunction;

inline cudaError_t hipModuleLoad(hipModule_t* module, const char* path) {
  HIPNV_RETURN_DRIVER_CALL(cuModuleLoad, module, path);
}

inline cudaError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  HIPNV_RETURN_DRIVER_CALL(cuModuleLoadData, module, image);
}

inline cudaError_t hipModuleUnload(hipModule_t module) {
  HIPNV_RETURN_DRIVER_CALL(cuModuleUnload, module);
}

inline cudaError_t hipModuleGetFunction(hipFunction_t* kernel, hipModule_t module,
                                        const char* name) {
  HIPNV_RETURN_DRIVER_CALL(cuModuleGetFunction, kernel, module, name);
}

inline cudaError_t hipModuleLaunchKernel(hipFunction_t kernel, unsigned gridX, unsigned gridY,
                                         unsigned gridZ, unsigned blockX, unsigned blockY,
                                         unsigned blockZ, unsigned sharedBytes, cudaStream_t stream,
                                         void** arguments, void** extra) {
  HIPNV_RETURN_DRIVER_CALL(cuLaunchKernel, kernel, gridX, gridY, gridZ, blockX, blockY, blockZ,
                           sharedBytes, stream, arguments, extra);
}

inline cudaError_t hipModuleGetGlobal(void** data, size_t* bytes, hipModule_t module,
                                      const char* name) {
  HIPNV_RETURN_DRIVER_CALL(cuModuleGetGlobal, reinterpret_cast<CUdeviceptr*>(data), bytes, module,
                           name);
}

inline cudaError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks,
                                                                      hipFunction_t kernel,
                                                                      int blockSize,
                                                                      size_t sharedBytes) {
  HIPNV_RETURN_DRIVER_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, blocks, kernel, blockSize,
                           sharedBytes);
}

inline cudaError_t hipModuleOccupancyMaxPotentialBlockSize(int* gridSize, int* blockSize,
                                                           hipFunction_t kernel, size_t sharedBytes,
                                                           int blockSizeLimit) {
  HIPNV_RETURN_DRIVER_CALL(cuOccupancyMaxPotentialBlockSize, gridSize, blockSize, kernel, nullptr,
                           sharedBytes, blockSizeLimit);
}
