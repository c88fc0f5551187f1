// hipDeviceGetAttribute, which agrees with hipGetDeviceProperties wherever both have a figure.
#include "call.h"
#include "devices.h"

using namespace hiphost;

namespace {

size_t attributeOf(const hipDeviceProp_t& device, hipDeviceAttribute_t attribute) {
  switch (attribute) {
    case hipDeviceAttributeAsyncEngineCount:
      return device.asyncEngineCount;
    case hipDeviceAttributeCanMapHostMemory:
      return device.canMapHostMemory;
    case hipDeviceAttributeClockRate:
      return device.clockRate;
    case hipDeviceAttributeComputeCapabilityMajor:
      return device.major;
    case hipDeviceAttributeComputeCapabilityMinor:
      return device.minor;
    case hipDeviceAttributeConcurrentKernels:
      return device.concurrentKernels;
    case hipDeviceAttributeConcurrentManagedAccess:
      return device.concurrentManagedAccess;
    case hipDeviceAttributeCooperativeLaunch:
      return device.cooperativeLaunch;
    case hipDeviceAttributeEccEnabled:
      return device.ECCEnabled;
    case hipDeviceAttributeIntegrated:
      return device.integrated;
    case hipDeviceAttributeIsLargeBar:
      return device.isLargeBar;
    case hipDeviceAttributeIsMultiGpuBoard:
      return device.isMultiGpuBoard;
    case hipDeviceAttributeL2CacheSize:
      return device.l2CacheSize;
    case hipDeviceAttributeManagedMemory:
      return device.managedMemory;
    case hipDeviceAttributeMaxBlockDimX:
      return device.maxThreadsDim[0];
    case hipDeviceAttributeMaxBlockDimY:
      return device.maxThreadsDim[1];
    case hipDeviceAttributeMaxBlockDimZ:
      return device.maxThreadsDim[2];
    case hipDeviceAttributeMaxBlocksPerMultiProcessor:
      return device.maxBlocksPerMultiProcessor;
    case hipDeviceAttributeMaxGridDimX:
      return device.maxGridSize[0];
    case hipDeviceAttributeMaxGridDimY:
      return device.maxGridSize[1];
    case hipDeviceAttributeMaxGridDimZ:
      return device.maxGridSize[2];
    case hipDeviceAttributeMaxPitch:
      return device.memPitch;
    case hipDeviceAttributeMaxRegistersPerBlock:
      return device.regsPerBlock;
    case hipDeviceAttributeMaxRegistersPerMultiprocessor:
      return device.regsPerMultiprocessor;
    case hipDeviceAttributeMaxSharedMemoryPerBlock:
      return device.sharedMemPerBlock;
    case hipDeviceAttributeMaxSharedMemoryPerMultiprocessor:
      return device.sharedMemPerMultiprocessor;
    case hipDeviceAttributeMaxTexture1DWidth:
      return device.maxTexture1D;
    case hipDeviceAttributeMaxTexture2DHeight:
      return device.maxTexture2D[1];
    case hipDeviceAttributeMaxTexture2DWidth:
      return device.maxTexture2D[0];
    case hipDeviceAttributeMaxThreadsPerBlock:
      return device.maxThreadsPerBlock;
    case hipDeviceAttributeMaxThreadsPerMultiProcessor:
      return device.maxThreadsPerMultiProcessor;
    case hipDeviceAttributeMemoryBusWidth:
      return device.memoryBusWidth;
    case hipDeviceAttributeMemoryClockRate:
      return device.memoryClockRate;
    case hipDeviceAttributeMultiprocessorCount:
      return device.multiProcessorCount;
    case hipDeviceAttributePageableMemoryAccess:
      return device.pageableMemoryAccess;
    case hipDeviceAttributePciBusId:
      return device.pciBusID;
    case hipDeviceAttributePciDeviceId:
      return device.pciDeviceID;
    case hipDeviceAttributePciDomainID:
      return device.pciDomainID;
    case hipDeviceAttributeSharedMemPerBlockOptin:
      return device.sharedMemPerBlockOptin;
    case hipDeviceAttributeTextureAlignment:
      return device.textureAlignment;
    case hipDeviceAttributeTexturePitchAlignment:
      return device.texturePitchAlignment;
    case hipDeviceAttributeTotalConstantMemory:
      return device.totalConstMem;
    case hipDeviceAttributeUnifiedAddressing:
      return device.unifiedAddressing;
    case hipDeviceAttributeWarpSize:
      return device.warpSize;
    case hipDeviceAttributeMemoryPoolSupportedHandleTypes:
      return hipMemHandleTypePosixFileDescriptor;
    case hipDeviceAttributeCanUseHostPointerForRegisteredMem:
    case hipDeviceAttributeCanUseStreamWaitValue:
    case hipDeviceAttributeDirectManagedMemAccessFromHost:
    case hipDeviceAttributeHostNativeAtomicSupported:
    case hipDeviceAttributeHostRegisterSupported:
    case hipDeviceAttributeImageSupport:
    case hipDeviceAttributeMemoryPoolsSupported:
    case hipDeviceAttributeStreamPrioritiesSupported:
    case hipDeviceAttributeVirtualMemoryManagementSupported:
      return 1;
    case hipDeviceAttributeComputeMode:
    case hipDeviceAttributeKernelExecTimeout:
    case hipDeviceAttributePageableMemoryAccessUsesHostPageTables:
      return 0;
  }
  throw Rejection{hipErrorInvalidValue};
}

}  // namespace

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  return call(__func__, [&] {
    answer(value) = static_cast<int>(attributeOf(propertiesOf(device), attribute));
  });
}
