// The types and constants of the host platform.
#pragma once

#include <cstddef>
#include <cstdint>

enum hipError_t {
  hipSuccess = 0,
  hipErrorInvalidValue = 1,
  hipErrorOutOfMemory = 2,
  hipErrorInvalidConfiguration = 9,
  hipErrorInvalidPitchValue = 12,
  hipErrorInvalidSymbol = 13,
  hipErrorInvalidMemcpyDirection = 21,
  hipErrorInvalidDeviceFunction = 98,
  hipErrorNoDevice = 100,
  hipErrorInvalidDevice = 101,
  hipErrorNoBinaryForGpu = 209,
  hipErrorFileNotFound = 301,
  hipErrorInvalidHandle = 400,
  hipErrorInvalidResourceHandle = hipErrorInvalidHandle,
  hipErrorIllegalState = 401,
  hipErrorNotFound = 500,
  hipErrorNotReady = 600,
  hipErrorPeerAccessAlreadyEnabled = 704,
  hipErrorPeerAccessNotEnabled = 705,
  hipErrorHostMemoryAlreadyRegistered = 712,
  hipErrorHostMemoryNotRegistered = 713,
  hipErrorNotSupported = 801,
  hipErrorUnknown = 999,
};

enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault,
};

enum hipMemoryType { hipMemoryTypeHost = 1, hipMemoryTypeDevice, hipMemoryTypeArray };
enum hipLimit_t { hipLimitMallocHeapSize = 2 };
enum hipStreamCaptureMode {
  hipStreamCaptureModeGlobal,
  hipStreamCaptureModeThreadLocal,
  hipStreamCaptureModeRelaxed,
};
enum hipChannelFormatKind {
  hipChannelFormatKindSigned,
  hipChannelFormatKindUnsigned,
  hipChannelFormatKindFloat,
};

constexpr int hipCpuDeviceId = -1;
constexpr unsigned hipArrayDefault = 0;
constexpr unsigned hipDeviceMallocDefault = 0;
constexpr unsigned hipDeviceMallocFinegrained = 1;
constexpr unsigned hipDeviceMallocUncached = 3;
constexpr unsigned hipEventDefault = 0;
constexpr unsigned hipEventBlockingSync = 1;
constexpr unsigned hipEventDisableTiming = 2;
constexpr unsigned hipHostMallocDefault = 0;
constexpr unsigned hipHostMallocPortable = 1;
constexpr unsigned hipHostMallocMapped = 2;
constexpr unsigned hipHostMallocWriteCombined = 4;
constexpr unsigned hipHostMallocNumaUser = 0x20000000;
constexpr unsigned hipHostMallocCoherent = 0x40000000;
constexpr unsigned hipHostMallocNonCoherent = 0x80000000;
constexpr unsigned hipHostRegisterDefault = 0;
constexpr unsigned hipHostRegisterPortable = 1;
constexpr unsigned hipHostRegisterMapped = 2;
constexpr unsigned hipMemAttachGlobal = 1;
constexpr unsigned hipStreamDefault = 0;
constexpr unsigned hipStreamNonBlocking = 1;

namespace hiphost {
struct Stream;
struct Event;
struct Graph;
}  // namespace hiphost

struct hipArray;
using hipArray_t = hipArray*;
using hipDeviceptr_t = void*;
using hipStream_t = hiphost::Stream*;
using hipEvent_t = hiphost::Event*;
using hipGraph_t = hiphost::Graph*;
using hipGraphExec_t = hiphost::Graph*;
using hipStreamCallback_t = void (*)(hipStream_t, hipError_t, void*);

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

struct hipDeviceProp_t {
  char name[256];
  char gcnArchName[256];
  size_t totalGlobalMem;
  size_t sharedMemPerBlock;
  int clockRate;
  int memoryClockRate;
  int memoryBusWidth;
  int l2CacheSize;
  int multiProcessorCount;
  int maxThreadsPerBlock;
  int maxThreadsPerMultiProcessor;
  int maxTexture1D;
  int maxTexture2D[2];
  int warpSize;
  int pciDomainID;
  int pciBusID;
  int pciDeviceID;
  int integrated;
  int canMapHostMemory;
  int managedMemory;
  int concurrentManagedAccess;
  int cooperativeLaunch;
  int isLargeBar;
};

struct hipFuncAttributes {
  int maxThreadsPerBlock;
};

struct hipChannelFormatDesc {
  int x, y, z, w;
  hipChannelFormatKind f;
};

struct hipExtent {
  size_t width, height, depth;
};

struct hipPos {
  size_t x, y, z;
};

struct hipPitchedPtr {
  void* ptr;
  size_t pitch, xsize, ysize;
};

struct hipMemcpy3DParms {
  hipArray_t srcArray;
  hipPos srcPos;
  hipPitchedPtr srcPtr;
  hipArray_t dstArray;
  hipPos dstPos;
  hipPitchedPtr dstPtr;
  hipExtent extent;
  hipMemcpyKind kind;
};

struct hip_Memcpy2D {
  size_t srcXInBytes, srcY;
  hipMemoryType srcMemoryType;
  const void* srcHost;
  hipDeviceptr_t srcDevice;
  hipArray_t srcArray;
  size_t srcPitch;
  size_t dstXInBytes, dstY;
  hipMemoryType dstMemoryType;
  void* dstHost;
  hipDeviceptr_t dstDevice;
  hipArray_t dstArray;
  size_t dstPitch;
  size_t WidthInBytes, Height;
};

inline hipExtent make_hipExtent(size_t width, size_t height, size_t depth) {
  return {width, height, depth};
}
inline hipPos make_hipPos(size_t x, size_t y, size_t z) { return {x, y, z}; }
inline hipPitchedPtr make_hipPitchedPtr(void* data, size_t pitch, size_t width, size_t height) {
  return {data, pitch, width, height};
}
inline hipChannelFormatDesc hipCreateChannelDesc(int x, int y, int z, int w,
                                                 hipChannelFormatKind kind) {
  return {x, y, z, w, kind};
}
