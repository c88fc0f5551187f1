// Devices and their properties.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>

#include "hip/nvidia/driver.h"

using hipDevice_t = int;
using hipLimit_t = cudaLimit;
using hipFuncCache_t = cudaFuncCache;
using hipDeviceP2PAttr = cudaDeviceP2PAttr;

#define hipLimitStackSize cudaLimitStackSize
#define hipLimitPrintfFifoSize cudaLimitPrintfFifoSize
#define hipLimitMallocHeapSize cudaLimitMallocHeapSize
#define hipDeviceScheduleAuto cudaDeviceScheduleAuto
#define hipDeviceScheduleSpin cudaDeviceScheduleSpin
#define hipDeviceScheduleYield cudaDeviceScheduleYield
#define hipDeviceScheduleBlockingSync cudaDeviceScheduleBlockingSync
#define hipDeviceScheduleMask cudaDeviceScheduleMask
#define hipDeviceMapHost cudaDeviceMapHost
#define hipDeviceLmemResizeToMax cudaDeviceLmemResizeToMax
#define hipFuncCachePreferNone cudaFuncCachePreferNone
#define hipFuncCachePreferShared cudaFuncCachePreferShared
#define hipFuncCachePreferL1 cudaFuncCachePreferL1
#define hipFuncCachePreferEqual cudaFuncCachePreferEqual
#define hipDevP2PAttrPerformanceRank cudaDevP2PAttrPerformanceRank
#define hipDevP2PAttrAccessSupported cudaDevP2PAttrAccessSupported
#define hipDevP2PAttrNativeAtomicSupported cudaDevP2PAttrNativeAtomicSupported

#define hipGetDeviceCount cudaGetDeviceCount
#define hipGetDevice cudaGetDevice
#define hipSetDevice cudaSetDevice
#define hipDeviceGetPCIBusId cudaDeviceGetPCIBusId
#define hipDriverGetVersion cudaDriverGetVersion
#define hipRuntimeGetVersion cudaRuntimeGetVersion
#define hipDeviceCanAccessPeer cudaDeviceCanAccessPeer
#define hipDeviceEnablePeerAccess cudaDeviceEnablePeerAccess
#define hipDeviceDisablePeerAccess cudaDeviceDisablePeerAccess
#define hipDeviceSetLimit cudaDeviceSetLimit
#define hipDeviceGetLimit cudaDeviceGetLimit
#define hipDeviceGetByPCIBusId cudaDeviceGetByPCIBusId
#define hipDeviceGetP2PAttribute cudaDeviceGetP2PAttribute
#define hipSetDeviceFlags cudaSetDeviceFlags
#define hipGetDeviceFlags cudaGetDeviceFlags
#define hipDeviceSetCacheConfig cudaDeviceSetCacheConfig
#define hipDeviceGetCacheConfig cudaDeviceGetCacheConfig
#define hipDeviceReset cudaDeviceReset
#define hipDeviceSynchronize cudaDeviceSynchronize

// These fields are missing from cudaDeviceProp. CUDA 13 offers the two clocks only as attributes,
// and the last two fields exist only in HIP.
struct hipDeviceProp_t : cudaDeviceProp {
  int clockRate;
  int memoryClockRate;
  char gcnArchName[256];
  int isLargeBar;
};

inline cudaError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  cudaError_t error = cudaGetDeviceProperties(properties, device);
  if (error == cudaSuccess) {
    std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "sm_%d%d",
                  properties->major, properties->minor);
    properties->isLargeBar = 0;
    error = cudaDeviceGetAttribute(&properties->clockRate, cudaDevAttrClockRate, device);
  }
  if (error == cudaSuccess) {
    error =
        cudaDeviceGetAttribute(&properties->memoryClockRate, cudaDevAttrMemoryClockRate, device);
  }
  return error;
}

// CUDA's runtime starts with its first call, so any call will do.
inline cudaError_t hipInit(unsigned flags) {
  int count = 0;
  return flags == 0 ? cudaGetDeviceCount(&count) : cudaErrorInvalidValue;
}

inline cudaError_t hipDeviceGet(hipDevice_t* device, int ordinal) {
  HIPNV_RETURN_DRIVER_CALL(cuDeviceGet, device, ordinal);
}

inline cudaError_t hipDeviceGetName(char* name, int length, hipDevice_t device) {
  HIPNV_RETURN_DRIVER_CALL(cuDeviceGetName, name, length, device);
}

inline cudaError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t device) {
  HIPNV_RETURN_DRIVER_CALL(cuDeviceTotalMem, bytes, device);
}
