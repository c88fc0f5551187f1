// hipDeviceGetAttribute and its attributes.
#pragma once

#include "hip/nvidia/driver.h"

enum hipDeviceAttribute_t {
  hipDeviceAttributeAsyncEngineCount = cudaDevAttrAsyncEngineCount,
  hipDeviceAttributeCanMapHostMemory = cudaDevAttrCanMapHostMemory,
  hipDeviceAttributeCanUseHostPointerForRegisteredMem =
      cudaDevAttrCanUseHostPointerForRegisteredMem,
  hipDeviceAttributeClockRate = cudaDevAttrClockRate,
  hipDeviceAttributeComputeCapabilityMajor = cudaDevAttrComputeCapabilityMajor,
  hipDeviceAttributeComputeCapabilityMinor = cudaDevAttrComputeCapabilityMinor,
  hipDeviceAttributeComputeMode = cudaDevAttrComputeMode,
  hipDeviceAttributeConcurrentKernels = cudaDevAttrConcurrentKernels,
  hipDeviceAttributeConcurrentManagedAccess = cudaDevAttrConcurrentManagedAccess,
  hipDeviceAttributeCooperativeLaunch = cudaDevAttrCooperativeLaunch,
  hipDeviceAttributeDirectManagedMemAccessFromHost = cudaDevAttrDirectManagedMemAccessFromHost,
  hipDeviceAttributeEccEnabled = cudaDevAttrEccEnabled,
  hipDeviceAttributeHostNativeAtomicSupported = cudaDevAttrHostNativeAtomicSupported,
  hipDeviceAttributeHostRegisterSupported = cudaDevAttrHostRegisterSupported,
  hipDeviceAttributeIntegrated = cudaDevAttrIntegrated,
  hipDeviceAttributeIsMultiGpuBoard = cudaDevAttrIsMultiGpuBoard,
  hipDeviceAttributeKernelExecTimeout = cudaDevAttrKernelExecTimeout,
  hipDeviceAttributeL2CacheSize = cudaDevAttrL2CacheSize,
  hipDeviceAttributeManagedMemory = cudaDevAttrManagedMemory,
  hipDeviceAttributeMaxBlockDimX = cudaDevAttrMaxBlockDimX,
  hipDeviceAttributeMaxBlockDimY = cudaDevAttrMaxBlockDimY,
  hipDeviceAttributeMaxBlockDimZ = cudaDevAttrMaxBlockDimZ,
  hipDeviceAttributeMaxBlocksPerMultiProcessor = cudaDevAttrMaxBlocksPerMultiprocessor,
  hipDeviceAttributeMaxGridDimX = cudaDevAttrMaxGridDimX,
  hipDeviceAttributeMaxGridDimY = cudaDevAttrMaxGridDimY,
  hipDeviceAttributeMaxGridDimZ = cudaDevAttrMaxGridDimZ,
  hipDeviceAttributeMaxPitch = cudaDevAttrMaxPitch,
  hipDeviceAttributeMaxRegistersPerBlock = cudaDevAttrMaxRegistersPerBlock,
  hipDeviceAttributeMaxRegistersPerMultiprocessor = cudaDevAttrMaxRegistersPerMultiprocessor,
  hipDeviceAttributeMaxSharedMemoryPerBlock = cudaDevAttrMaxSharedMemoryPerBlock,
  hipDeviceAttributeMaxSharedMemoryPerMultiprocessor = cudaDevAttrMaxSharedMemoryPerMultiprocessor,
  hipDeviceAttributeMaxTexture1DWidth = cudaDevAttrMaxTexture1DWidth,
  hipDeviceAttributeMaxTexture2DHeight = cudaDevAttrMaxTexture2DHeight,
  hipDeviceAttributeMaxTexture2DWidth = cudaDevAttrMaxTexture2DWidth,
  hipDeviceAttributeMaxThreadsPerBlock = cudaDevAttrMaxThreadsPerBlock,
  hipDeviceAttributeMaxThreadsPerMultiProcessor = cudaDevAttrMaxThreadsPerMultiProcessor,
  hipDeviceAttributeMemoryBusWidth = cudaDevAttrGlobalMemoryBusWidth,
  hipDeviceAttributeMemoryClockRate = cudaDevAttrMemoryClockRate,
  hipDeviceAttributeMemoryPoolSupportedHandleTypes = cudaDevAttrMemoryPoolSupportedHandleTypes,
  hipDeviceAttributeMemoryPoolsSupported = cudaDevAttrMemoryPoolsSupported,
  hipDeviceAttributeMultiprocessorCount = cudaDevAttrMultiProcessorCount,
  hipDeviceAttributePageableMemoryAccess = cudaDevAttrPageableMemoryAccess,
  hipDeviceAttributePageableMemoryAccessUsesHostPageTables =
      cudaDevAttrPageableMemoryAccessUsesHostPageTables,
  hipDeviceAttributePciBusId = cudaDevAttrPciBusId,
  hipDeviceAttributePciDeviceId = cudaDevAttrPciDeviceId,
  hipDeviceAttributePciDomainID = cudaDevAttrPciDomainId,
  hipDeviceAttributeSharedMemPerBlockOptin = cudaDevAttrMaxSharedMemoryPerBlockOptin,
  hipDeviceAttributeStreamPrioritiesSupported = cudaDevAttrStreamPrioritiesSupported,
  hipDeviceAttributeTextureAlignment = cudaDevAttrTextureAlignment,
  hipDeviceAttributeTexturePitchAlignment = cudaDevAttrTexturePitchAlignment,
  hipDeviceAttributeTotalConstantMemory = cudaDevAttrTotalConstantMemory,
  hipDeviceAttributeUnifiedAddressing = cudaDevAttrUnifiedAddressing,
  hipDeviceAttributeWarpSize = cudaDevAttrWarpSize,

  // CUDA's runtime API has none of the attributes from here on.
  hipDeviceAttributeVirtualMemoryManagementSupported = 10000,
  hipDeviceAttributeCanUseStreamWaitValue,
  hipDeviceAttributeImageSupport,
  hipDeviceAttributeIsLargeBar,
};

namespace hipnv {

// Reads an attribute that only the driver API has. Both APIs give a device the same number.
inline cudaError_t getDriverAttribute(int* value, CUdevice_attribute attribute, int device) {
  HIPNV_RETURN_DRIVER_CALL(cuDeviceGetAttribute, value, attribute, device);
}

// Gives an attribute that has the same value on every NVIDIA GPU, once the device is known to
// exist.
inline cudaError_t getFixedAttribute(int* value, int fixedValue, int device) {
  const cudaError_t error = cudaDeviceGetAttribute(value, cudaDevAttrWarpSize, device);
  if (error == cudaSuccess) {
    *value = fixedValue;
  }
  return error;
}

}  // namespace hipnv

inline cudaError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  switch (attribute) {
    case hipDeviceAttributeVirtualMemoryManagementSupported:
      return hipnv::getDriverAttribute(
          value, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, device);
    case hipDeviceAttributeCanUseStreamWaitValue:
    case hipDeviceAttributeImageSupport:
      return hipnv::getFixedAttribute(value, 1, device);
    case hipDeviceAttributeIsLargeBar:
      return hipnv::getFixedAttribute(value, 0, device);
    default:
      return cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(attribute), device);
  }
}
