// Graphs on the host platform.
#pragma once

#include "hip/host/pools.h"
#include "hip/host/types.h"

namespace hiphost {
struct Graph;
struct GraphNode;
struct ExecutableGraph;
}  // namespace hiphost

using hipGraph_t = hiphost::Graph*;
using hipGraphNode_t = hiphost::GraphNode*;
using hipGraphExec_t = hiphost::ExecutableGraph*;

enum hipStreamCaptureMode {
  hipStreamCaptureModeGlobal,
  hipStreamCaptureModeThreadLocal,
  hipStreamCaptureModeRelaxed,
};
enum hipStreamCaptureStatus {
  hipStreamCaptureStatusNone,
  hipStreamCaptureStatusActive,
  hipStreamCaptureStatusInvalidated,
};
enum hipGraphNodeType {
  hipGraphNodeTypeKernel,
  hipGraphNodeTypeMemcpy,
  hipGraphNodeTypeMemset,
  hipGraphNodeTypeHost,
  hipGraphNodeTypeGraph,
  hipGraphNodeTypeEmpty,
  hipGraphNodeTypeWaitEvent,
  hipGraphNodeTypeEventRecord,
  hipGraphNodeTypeMemAlloc,
  hipGraphNodeTypeMemFree,
};
enum hipGraphExecUpdateResult {
  hipGraphExecUpdateSuccess,
  hipGraphExecUpdateError,
  hipGraphExecUpdateErrorTopologyChanged,
  hipGraphExecUpdateErrorNodeTypeChanged,
  hipGraphExecUpdateErrorFunctionChanged,
  hipGraphExecUpdateErrorParametersChanged,
  hipGraphExecUpdateErrorNotSupported,
  hipGraphExecUpdateErrorUnsupportedFunctionChange,
};
enum hipGraphMemAttributeType {
  hipGraphMemAttrUsedMemCurrent,
  hipGraphMemAttrUsedMemHigh,
  hipGraphMemAttrReservedMemCurrent,
  hipGraphMemAttrReservedMemHigh,
};

constexpr unsigned hipStreamAddCaptureDependencies = 0;
constexpr unsigned hipStreamSetCaptureDependencies = 1;
constexpr unsigned hipGraphInstantiateFlagAutoFreeOnLaunch = 1;

// HIP and CUDA order the fields of the next two differently, so a program sets them by name.
struct hipKernelNodeParams {
  void* func;
  dim3 gridDim, blockDim;
  unsigned sharedMemBytes;
  void** kernelParams;
  void** extra;
};

struct hipMemsetParams {
  void* dst;
  size_t pitch;
  unsigned value;
  unsigned elementSize;
  size_t width, height;
};

struct hipHostNodeParams {
  hipHostFn_t fn;
  void* userData;
};

struct hipMemAllocNodeParams {
  hipMemPoolProps poolProps;
  const hipMemAccessDesc* accessDescs;
  size_t accessDescCount;
  size_t bytesize;
  void* dptr;
};

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode);
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph);
hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status);
HIPHOST_UNIMPLEMENTED(hipStreamGetCaptureInfo, hipStream_t, hipStreamCaptureStatus*,
                      unsigned long long*);
HIPHOST_UNIMPLEMENTED(hipStreamGetCaptureInfo_v2, hipStream_t, hipStreamCaptureStatus*,
                      unsigned long long* = nullptr, hipGraph_t* = nullptr,
                      const hipGraphNode_t** = nullptr, size_t* = nullptr);
HIPHOST_UNIMPLEMENTED(hipStreamUpdateCaptureDependencies, hipStream_t, hipGraphNode_t*, size_t,
                      unsigned = 0);
HIPHOST_UNIMPLEMENTED(hipThreadExchangeStreamCaptureMode, hipStreamCaptureMode*);

hipError_t hipGraphCreate(hipGraph_t* graph, unsigned flags);
hipError_t hipGraphDestroy(hipGraph_t graph);
hipError_t hipGraphAddKernelNode(hipGraphNode_t* node, hipGraph_t graph,
                                 const hipGraphNode_t* after, size_t count,
                                 const hipKernelNodeParams* launch);
hipError_t hipGraphAddMemcpyNode1D(hipGraphNode_t* node, hipGraph_t graph,
                                   const hipGraphNode_t* after, size_t count, void* dst,
                                   const void* src, size_t bytes, hipMemcpyKind kind);
hipError_t hipGraphAddMemsetNode(hipGraphNode_t* node, hipGraph_t graph,
                                 const hipGraphNode_t* after, size_t count,
                                 const hipMemsetParams* fill);
hipError_t hipGraphAddHostNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after,
                               size_t count, const hipHostNodeParams* function);
hipError_t hipGraphAddEmptyNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after,
                                size_t count);
hipError_t hipGraphAddDependencies(hipGraph_t graph, const hipGraphNode_t* from,
                                   const hipGraphNode_t* to, size_t count);
hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t* nodes, size_t* count);
hipError_t hipGraphKernelNodeSetParams(hipGraphNode_t node, const hipKernelNodeParams* launch);
HIPHOST_UNIMPLEMENTED(hipGraphClone, hipGraph_t*, hipGraph_t);
HIPHOST_UNIMPLEMENTED(hipGraphAddMemcpyNode, hipGraphNode_t*, hipGraph_t, const hipGraphNode_t*,
                      size_t, const hipMemcpy3DParms*);
HIPHOST_UNIMPLEMENTED(hipGraphAddChildGraphNode, hipGraphNode_t*, hipGraph_t, const hipGraphNode_t*,
                      size_t, hipGraph_t);
HIPHOST_UNIMPLEMENTED(hipGraphAddEventRecordNode, hipGraphNode_t*, hipGraph_t,
                      const hipGraphNode_t*, size_t, hipEvent_t);
HIPHOST_UNIMPLEMENTED(hipGraphAddEventWaitNode, hipGraphNode_t*, hipGraph_t, const hipGraphNode_t*,
                      size_t, hipEvent_t);
hipError_t hipGraphAddMemAllocNode(hipGraphNode_t* node, hipGraph_t graph,
                                   const hipGraphNode_t* after, size_t count,
                                   hipMemAllocNodeParams* block);
hipError_t hipGraphAddMemFreeNode(hipGraphNode_t* node, hipGraph_t graph,
                                  const hipGraphNode_t* after, size_t count, void* data);
HIPHOST_UNIMPLEMENTED(hipGraphDestroyNode, hipGraphNode_t);
HIPHOST_UNIMPLEMENTED(hipGraphRemoveDependencies, hipGraph_t, const hipGraphNode_t*,
                      const hipGraphNode_t*, size_t);
HIPHOST_UNIMPLEMENTED(hipGraphGetEdges, hipGraph_t, hipGraphNode_t*, hipGraphNode_t*, size_t*);
HIPHOST_UNIMPLEMENTED(hipGraphGetRootNodes, hipGraph_t, hipGraphNode_t*, size_t*);
HIPHOST_UNIMPLEMENTED(hipGraphNodeGetDependencies, hipGraphNode_t, hipGraphNode_t*, size_t*);
HIPHOST_UNIMPLEMENTED(hipGraphNodeGetDependentNodes, hipGraphNode_t, hipGraphNode_t*, size_t*);
HIPHOST_UNIMPLEMENTED(hipGraphNodeGetType, hipGraphNode_t, hipGraphNodeType*);
HIPHOST_UNIMPLEMENTED(hipGraphNodeFindInClone, hipGraphNode_t*, hipGraphNode_t, hipGraph_t);
HIPHOST_UNIMPLEMENTED(hipGraphChildGraphNodeGetGraph, hipGraphNode_t, hipGraph_t*);
HIPHOST_UNIMPLEMENTED(hipGraphKernelNodeGetParams, hipGraphNode_t, hipKernelNodeParams*);
HIPHOST_UNIMPLEMENTED(hipGraphMemcpyNodeGetParams, hipGraphNode_t, hipMemcpy3DParms*);
HIPHOST_UNIMPLEMENTED(hipGraphMemcpyNodeSetParams, hipGraphNode_t, const hipMemcpy3DParms*);
HIPHOST_UNIMPLEMENTED(hipGraphMemcpyNodeSetParams1D, hipGraphNode_t, void*, const void*, size_t,
                      hipMemcpyKind);
HIPHOST_UNIMPLEMENTED(hipGraphMemsetNodeGetParams, hipGraphNode_t, hipMemsetParams*);
HIPHOST_UNIMPLEMENTED(hipGraphMemsetNodeSetParams, hipGraphNode_t, const hipMemsetParams*);
HIPHOST_UNIMPLEMENTED(hipGraphHostNodeGetParams, hipGraphNode_t, hipHostNodeParams*);
HIPHOST_UNIMPLEMENTED(hipGraphHostNodeSetParams, hipGraphNode_t, const hipHostNodeParams*);
HIPHOST_UNIMPLEMENTED(hipGraphDebugDotPrint, hipGraph_t, const char*, unsigned);

hipError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph,
                               hipGraphNode_t* errorNode, char* log, size_t logBytes);
hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph,
                                        unsigned long long flags);
hipError_t hipGraphUpload(hipGraphExec_t executable, hipStream_t stream);
hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream);
hipError_t hipGraphExecDestroy(hipGraphExec_t executable);
hipError_t hipGraphExecUpdate(hipGraphExec_t executable, hipGraph_t graph,
                              hipGraphNode_t* errorNode, hipGraphExecUpdateResult* result);
hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                           const hipKernelNodeParams* launch);
HIPHOST_UNIMPLEMENTED(hipGraphExecMemcpyNodeSetParams, hipGraphExec_t, hipGraphNode_t,
                      hipMemcpy3DParms*);
HIPHOST_UNIMPLEMENTED(hipGraphExecMemcpyNodeSetParams1D, hipGraphExec_t, hipGraphNode_t, void*,
                      const void*, size_t, hipMemcpyKind);
HIPHOST_UNIMPLEMENTED(hipGraphExecMemsetNodeSetParams, hipGraphExec_t, hipGraphNode_t,
                      const hipMemsetParams*);
HIPHOST_UNIMPLEMENTED(hipGraphExecHostNodeSetParams, hipGraphExec_t, hipGraphNode_t,
                      const hipHostNodeParams*);
HIPHOST_UNIMPLEMENTED(hipGraphExecChildGraphNodeSetParams, hipGraphExec_t, hipGraphNode_t,
                      hipGraph_t);
HIPHOST_UNIMPLEMENTED(hipGraphExecEventRecordNodeSetEvent, hipGraphExec_t, hipGraphNode_t,
                      hipEvent_t);
HIPHOST_UNIMPLEMENTED(hipGraphExecEventWaitNodeSetEvent, hipGraphExec_t, hipGraphNode_t,
                      hipEvent_t);
HIPHOST_UNIMPLEMENTED(hipGraphNodeSetEnabled, hipGraphExec_t, hipGraphNode_t, unsigned);
HIPHOST_UNIMPLEMENTED(hipGraphNodeGetEnabled, hipGraphExec_t, hipGraphNode_t, unsigned*);

HIPHOST_UNIMPLEMENTED(hipDeviceGetGraphMemAttribute, int, hipGraphMemAttributeType, void*);
HIPHOST_UNIMPLEMENTED(hipDeviceSetGraphMemAttribute, int, hipGraphMemAttributeType, void*);
HIPHOST_UNIMPLEMENTED(hipDeviceGraphMemTrim, int);
