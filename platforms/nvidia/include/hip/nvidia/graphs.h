// Graphs: capturing, building, changing and launching them.
#pragma once

#include <cuda_runtime.h>

using hipGraph_t = cudaGraph_t;
using hipGraphExec_t = cudaGraphExec_t;
using hipGraphNode_t = cudaGraphNode_t;
using hipGraphNodeType = cudaGraphNodeType;
using hipGraphExecUpdateResult = cudaGraphExecUpdateResult;
using hipGraphMemAttributeType = cudaGraphMemAttributeType;
using hipStreamCaptureMode = cudaStreamCaptureMode;
using hipStreamCaptureStatus = cudaStreamCaptureStatus;
using hipKernelNodeParams = cudaKernelNodeParams;
using hipMemsetParams = cudaMemsetParams;
using hipHostNodeParams = cudaHostNodeParams;
using hipMemAllocNodeParams = cudaMemAllocNodeParams;

#define hipStreamCaptureModeGlobal cudaStreamCaptureModeGlobal
#define hipStreamCaptureModeThreadLocal cudaStreamCaptureModeThreadLocal
#define hipStreamCaptureModeRelaxed cudaStreamCaptureModeRelaxed
#define hipStreamCaptureStatusNone cudaStreamCaptureStatusNone
#define hipStreamCaptureStatusActive cudaStreamCaptureStatusActive
#define hipStreamCaptureStatusInvalidated cudaStreamCaptureStatusInvalidated
#define hipStreamAddCaptureDependencies cudaStreamAddCaptureDependencies
#define hipStreamSetCaptureDependencies cudaStreamSetCaptureDependencies
#define hipStreamBeginCapture cudaStreamBeginCapture
#define hipStreamEndCapture cudaStreamEndCapture
#define hipStreamIsCapturing cudaStreamIsCapturing
#define hipStreamGetCaptureInfo cudaStreamGetCaptureInfo
#define hipThreadExchangeStreamCaptureMode cudaThreadExchangeStreamCaptureMode

#define hipGraphNodeTypeKernel cudaGraphNodeTypeKernel
#define hipGraphNodeTypeMemcpy cudaGraphNodeTypeMemcpy
#define hipGraphNodeTypeMemset cudaGraphNodeTypeMemset
#define hipGraphNodeTypeHost cudaGraphNodeTypeHost
#define hipGraphNodeTypeGraph cudaGraphNodeTypeGraph
#define hipGraphNodeTypeEmpty cudaGraphNodeTypeEmpty
#define hipGraphNodeTypeWaitEvent cudaGraphNodeTypeWaitEvent
#define hipGraphNodeTypeEventRecord cudaGraphNodeTypeEventRecord
#define hipGraphNodeTypeMemAlloc cudaGraphNodeTypeMemAlloc
#define hipGraphNodeTypeMemFree cudaGraphNodeTypeMemFree
#define hipGraphCreate cudaGraphCreate
#define hipGraphClone cudaGraphClone
#define hipGraphDestroy cudaGraphDestroy
#define hipGraphAddKernelNode cudaGraphAddKernelNode
#define hipGraphAddMemcpyNode cudaGraphAddMemcpyNode
#define hipGraphAddMemcpyNode1D cudaGraphAddMemcpyNode1D
#define hipGraphAddMemsetNode cudaGraphAddMemsetNode
#define hipGraphAddHostNode cudaGraphAddHostNode
#define hipGraphAddChildGraphNode cudaGraphAddChildGraphNode
#define hipGraphAddEmptyNode cudaGraphAddEmptyNode
#define hipGraphAddEventRecordNode cudaGraphAddEventRecordNode
#define hipGraphAddEventWaitNode cudaGraphAddEventWaitNode
#define hipGraphAddMemAllocNode cudaGraphAddMemAllocNode
#define hipGraphAddMemFreeNode cudaGraphAddMemFreeNode
#define hipGraphDestroyNode cudaGraphDestroyNode

#define hipGraphGetNodes cudaGraphGetNodes
#define hipGraphGetRootNodes cudaGraphGetRootNodes
#define hipGraphNodeGetType cudaGraphNodeGetType
#define hipGraphNodeFindInClone cudaGraphNodeFindInClone
#define hipGraphChildGraphNodeGetGraph cudaGraphChildGraphNodeGetGraph
#define hipGraphKernelNodeGetParams cudaGraphKernelNodeGetParams
#define hipGraphKernelNodeSetParams cudaGraphKernelNodeSetParams
#define hipGraphMemcpyNodeGetParams cudaGraphMemcpyNodeGetParams
#define hipGraphMemcpyNodeSetParams cudaGraphMemcpyNodeSetParams
#define hipGraphMemcpyNodeSetParams1D cudaGraphMemcpyNodeSetParams1D
#define hipGraphMemsetNodeGetParams cudaGraphMemsetNodeGetParams
#define hipGraphMemsetNodeSetParams cudaGraphMemsetNodeSetParams
#define hipGraphHostNodeGetParams cudaGraphHostNodeGetParams
#define hipGraphHostNodeSetParams cudaGraphHostNodeSetParams
#define hipGraphDebugDotPrint cudaGraphDebugDotPrint

#define hipGraphInstantiateFlagAutoFreeOnLaunch cudaGraphInstantiateFlagAutoFreeOnLaunch
#define hipGraphInstantiateWithFlags cudaGraphInstantiateWithFlags
#define hipGraphUpload cudaGraphUpload
#define hipGraphLaunch cudaGraphLaunch
#define hipGraphExecDestroy cudaGraphExecDestroy
#define hipGraphExecKernelNodeSetParams cudaGraphExecKernelNodeSetParams
#define hipGraphExecMemcpyNodeSetParams cudaGraphExecMemcpyNodeSetParams
#define hipGraphExecMemcpyNodeSetParams1D cudaGraphExecMemcpyNodeSetParams1D
#define hipGraphExecMemsetNodeSetParams cudaGraphExecMemsetNodeSetParams
#define hipGraphExecHostNodeSetParams cudaGraphExecHostNodeSetParams
#define hipGraphExecChildGraphNodeSetParams cudaGraphExecChildGraphNodeSetParams
#define hipGraphExecEventRecordNodeSetEvent cudaGraphExecEventRecordNodeSetEvent
#define hipGraphExecEventWaitNodeSetEvent cudaGraphExecEventWaitNodeSetEvent
#define hipGraphNodeSetEnabled cudaGraphNodeSetEnabled
#define hipGraphNodeGetEnabled cudaGraphNodeGetEnabled

#define hipGraphExecUpdateSuccess cudaGraphExecUpdateSuccess
#define hipGraphExecUpdateError cudaGraphExecUpdateError
#define hipGraphExecUpdateErrorTopologyChanged cudaGraphExecUpdateErrorTopologyChanged
#define hipGraphExecUpdateErrorNodeTypeChanged cudaGraphExecUpdateErrorNodeTypeChanged
#define hipGraphExecUpdateErrorFunctionChanged cudaGraphExecUpdateErrorFunctionChanged
#define hipGraphExecUpdateErrorParametersChanged cudaGraphExecUpdateErrorParametersChanged
#define hipGraphExecUpdateErrorNotSupported cudaGraphExecUpdateErrorNotSupported
#define hipGraphExecUpdateErrorUnsupportedFunctionChange \
  cudaGraphExecUpdateErrorUnsupportedFunctionChange

#define hipGraphMemAttrUsedMemCurrent cudaGraphMemAttrUsedMemCurrent
#define hipGraphMemAttrUsedMemHigh cudaGraphMemAttrUsedMemHigh
#define hipGraphMemAttrReservedMemCurrent cudaGraphMemAttrReservedMemCurrent
#define hipGraphMemAttrReservedMemHigh cudaGraphMemAttrReservedMemHigh
#define hipDeviceGetGraphMemAttribute cudaDeviceGetGraphMemAttribute
#define hipDeviceSetGraphMemAttribute cudaDeviceSetGraphMemAttribute
#define hipDeviceGraphMemTrim cudaDeviceGraphMemTrim

// CUDA 12 no longer names the node at fault or writes a log, so both come back empty.
inline cudaError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph,
                                       hipGraphNode_t* errorNode, char* log, size_t logBytes) {
  if (errorNode != nullptr) {
    *errorNode = nullptr;
  }
  if (log != nullptr && logBytes > 0) {
    *log = '\0';
  }
  return cudaGraphInstantiateWithFlags(executable, graph, 0);
}

inline cudaError_t hipGraphExecUpdate(hipGraphExec_t executable, hipGraph_t graph,
                                      hipGraphNode_t* errorNode, hipGraphExecUpdateResult* result) {
  cudaGraphExecUpdateResultInfo outcome{};
  const cudaError_t error = cudaGraphExecUpdate(executable, graph, &outcome);
  if (errorNode != nullptr) {
    *errorNode = outcome.errorNode;
  }
  if (result != nullptr) {
    *result = outcome.result;
  }
  return error;
}

// CUDA 13 adds a parameter for the edges' data before the count, in each of the calls below.
#if CUDART_VERSION >= 13000
#define HIPNV_EDGE_COUNT(count) nullptr, count
#else
#define HIPNV_EDGE_COUNT(count) count
#endif

inline cudaError_t hipGraphAddDependencies(hipGraph_t graph, const hipGraphNode_t* from,
                                           const hipGraphNode_t* to, size_t count) {
  return cudaGraphAddDependencies(graph, from, to, HIPNV_EDGE_COUNT(count));
}

inline cudaError_t hipGraphRemoveDependencies(hipGraph_t graph, const hipGraphNode_t* from,
                                              const hipGraphNode_t* to, size_t count) {
  return cudaGraphRemoveDependencies(graph, from, to, HIPNV_EDGE_COUNT(count));
}

inline cudaError_t hipGraphGetEdges(hipGraph_t graph, hipGraphNode_t* from, hipGraphNode_t* to,
                                    size_t* count) {
  return cudaGraphGetEdges(graph, from, to, HIPNV_EDGE_COUNT(count));
}

inline cudaError_t hipGraphNodeGetDependencies(hipGraphNode_t node, hipGraphNode_t* nodes,
                                               size_t* count) {
  return cudaGraphNodeGetDependencies(node, nodes, HIPNV_EDGE_COUNT(count));
}

inline cudaError_t hipGraphNodeGetDependentNodes(hipGraphNode_t node, hipGraphNode_t* nodes,
                                                 size_t* count) {
  return cudaGraphNodeGetDependentNodes(node, nodes, HIPNV_EDGE_COUNT(count));
}

inline cudaError_t hipStreamUpdateCaptureDependencies(cudaStream_t stream, hipGraphNode_t* nodes,
                                                      size_t count, unsigned flags = 0) {
  return cudaStreamUpdateCaptureDependencies(stream, nodes, HIPNV_EDGE_COUNT(count), flags);
}

inline cudaError_t hipStreamGetCaptureInfo_v2(cudaStream_t stream, hipStreamCaptureStatus* status,
                                              unsigned long long* id = nullptr,
                                              hipGraph_t* graph = nullptr,
                                              const hipGraphNode_t** nodes = nullptr,
                                              size_t* count = nullptr) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, nodes, HIPNV_EDGE_COUNT(count));
}

#undef HIPNV_EDGE_COUNT
