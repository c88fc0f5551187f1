// What differs between the platforms. A benchmark asks for a capability here, or reads it from the
// Device, and never tests which vendor it is built for.
//
// Each platform gives its own answers in platforms/<name>/include/hipperf/platform.h. They are all
// in the namespace perf::platform:
//
//   name, runtimeLibrary, isGpu      "amd", "nvidia" or "host"; the runtime's file; false on host
//   headerVersion                    the version of the runtime's headers, or 0 on host
//   translateVariables()             passes HIP's environment variables on to another runtime
//   pretendedDisturbance()           "shared" or "throttled" once the host fault `busy` or
//                                    `throttle` has begun, and otherwise null
//   systemRoot()                     the folder that holds /sys and /proc: "/", or on host
//                                    the value of HIPPERF_HOST_ROOT
//   targetsOption, targetOf(architecture)   the CMake variable that lists the GPUs to build for,
//                                    and a GPU's name in that list
//   launchWithoutCodeCrashes         a launch on a GPU that was not built for may crash
//   idleProcessSpeedsStarts          a process starts sooner while another holds the driver open
//
//   kernelAddress(kernel)            the address by which hipLaunchKernel knows a kernel
//   loadStreaming, storeStreaming    accesses that tell the caches that the data is used only once
//   HIP_HEAP_MALLOC, HIP_HEAP_FREE   the heap from which kernels allocate. They are macros, because
//                                    a function that calls malloc would give every program a heap.
//   setHeapBytes(bytes)              sets the size of that heap, where it has one
//
//   mallocFineGrained, mallocUncached   hipErrorNotSupported where there is no such memory
//   mallocSignal, freeSignal         eight bytes that a stream can wait for and the host can write
//   getArraySupport, getPoolSupport, getPoolHandleTypes, getStreamValueSupport,
//   getStreamValue64Support, getWaitNorSupport, getVirtualMemorySupport
//                                    each is called as (int* answer, int device)
//   getHostAtomicSupport             likewise: a kernel's atomics work on pinned and managed memory
//   HIPPERF_HAS_GRAPH_UPLOAD, HIPPERF_HAS_GRAPH_ALLOCATION, HIPPERF_HAS_BATCH_COPY
//                                    the headers declare those calls. They are macros, for #if.
//   findMemcpyBatchAsync(), findMemcpy3DBatchAsync()   that call, or null if the loaded runtime
//                                    lacks it
//   meansUnsupported(error)          the error says that the runtime or its driver lacks the call
//   meansTaken(error)                hipSetDevice says that another process has the GPU to itself
//   batchCopyTakesAttributes         false if hipMemcpyBatchAsync must be given none
//   readOnlyRegisterFlags            the flags of hipHostRegister for memory that is only read
//   hasExtCalls                      there are compute unit masks and hipExtLaunchKernel
//   sleepingEventFlags               the flags of an event whose wait frees the CPU
//
//   copyKindWithoutComputeUnits()    the kind of a copy within a device that must use a copy
//                                    engine, if the runtime has one
//
//   arrayCopiesTakeAnyPitch          false if a pitch must be a whole number of elements
//   loadedRuntimeTakesInnerPointers()   false if an array copy must start where an allocation does
//   copyWithStreamMayReturnEarly     hipMemcpyWithStream does not wait for a copy within a device
//   managedCopiesMayBlock            an Async copy that involves no device memory can block
//   pageFaultSwitch                  the setting without which kernels take no page faults, or
//                                    null. The device reaches pageable memory only if it is on.
//   pinnedMemsetsBlock               an Async memset of pinned memory blocks
//   poolsMayShedFreeMemory           a pool gives up free memory despite its release threshold
//   poolsForgetAnEarlyThreshold      a threshold counts only if set after the first allocation
//   releaseMayKeepMemory             hipMemRelease may free nothing while the addresses are
//   reserved readMostlyMakesCopies            memory that is advised to be read-mostly is kept on
//   both sides legacyIpcVariable                the setting that may make memory shareable, or null
//   migUuid(properties)              the device's UUID if it is a MIG instance, and otherwise ""
//
// These are in hipperf/compute.h, which only a source with kernels can include:
//
//   unitNumber(), unitNumbers        the number of the compute unit that runs this thread, and a
//                                    bound on those numbers, which may have gaps
//   multiplyAdd(a, b, c)             one plain fused multiply-add, alike on the host and the device
//   openMatrixLibrary(stream, architecture)   the vendor's BLAS, or null if there is none
#pragma once

#include <hip/hip_runtime.h>
#include <hipperf/platform.h>

#include "perf/chips.h"
