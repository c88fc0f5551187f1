// The host platform: what it rejects, when it runs queued work, and how it runs kernels.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "perf/allocation.h"
#include "perf/capabilities.h"
#include "perf/units.h"

namespace perf {
namespace {

using Numbers = std::vector<int>;

__global__ void append(Numbers* log, int number) { log->push_back(number); }

class HostPlatform : public testing::Test {
 protected:
  static constexpr size_t bytes = 1024;

  // A rejection stays behind as the last error, which would fail the next checked launch.
  void TearDown() override { hipGetLastError(); }

  void enqueue(hipStream_t on, int number) { HIP_LAUNCH(append, 1, 1, on, &log, number); }

  Numbers log;
  const Allocation deviceMemory{Memory::device, bytes};
  const Allocation pinnedMemory{Memory::pinned, bytes};
  char* const device = deviceMemory.data<char>();
  char* const pinned = pinnedMemory.data<char>();
  const Stream stream;
  const Stream other;
};

TEST_F(HostPlatform, OnlyTheTrueDirectionIsAccepted) {
  char pageable[8] = {};
  const auto acceptedKinds = [](void* dst, const void* src) {
    Numbers kinds;
    for (int kind = hipMemcpyHostToHost; kind <= hipMemcpyDefault; ++kind) {
      const hipError_t error = hipMemcpy(dst, src, 8, static_cast<hipMemcpyKind>(kind));
      if (error != hipErrorInvalidMemcpyDirection) {
        EXPECT_EQ(error, hipSuccess);
        kinds.push_back(kind);
      }
    }
    return kinds;
  };
  EXPECT_EQ(acceptedKinds(pinned, pageable), (Numbers{hipMemcpyHostToHost, hipMemcpyDefault}));
  EXPECT_EQ(acceptedKinds(device, pageable), (Numbers{hipMemcpyHostToDevice, hipMemcpyDefault}));
  EXPECT_EQ(acceptedKinds(pinned, device), (Numbers{hipMemcpyDeviceToHost, hipMemcpyDefault}));
  EXPECT_EQ(acceptedKinds(device, device + 8),
            (Numbers{hipMemcpyDeviceToDevice, hipMemcpyDefault}));
  const Allocation managed(Memory::managed, 16);
  EXPECT_EQ(acceptedKinds(managed.data(), managed.data<char>() + 8).size(), 5U);
}

TEST_F(HostPlatform, ARangePastItsAllocationIsRejected) {
  EXPECT_EQ(hipMemcpyHtoD(device, pinned, bytes), hipSuccess);
  EXPECT_EQ(hipMemcpyHtoD(device + 1, pinned, bytes), hipErrorInvalidValue);
  EXPECT_EQ(hipMemcpyHtoD(device, pinned + 1, bytes), hipErrorInvalidValue);
  EXPECT_EQ(hipMemcpyHtoD(device, nullptr, 1), hipErrorInvalidValue);
  EXPECT_EQ(hipMemsetD32(device, 0, bytes / 4), hipSuccess);
  EXPECT_EQ(hipMemsetD32(device, 0, bytes / 4 + 1), hipErrorInvalidValue);
  EXPECT_EQ(hipMemsetD32(device + 2, 0, 1), hipErrorInvalidValue);
  char pageable = 0;
  EXPECT_EQ(hipMemset(&pageable, 0, 1), hipErrorInvalidValue);
}

TEST_F(HostPlatform, RowsMustFitTheirPitchAndTheirAllocation) {
  EXPECT_EQ(hipMemcpy2D(device, 1000, pinned, 24, 24, 2, hipMemcpyDefault), hipSuccess);
  EXPECT_EQ(hipMemcpy2D(device, 1001, pinned, 24, 24, 2, hipMemcpyDefault), hipErrorInvalidValue);
  EXPECT_EQ(hipMemcpy2D(device, 24, pinned, 23, 24, 2, hipMemcpyDefault),
            hipErrorInvalidPitchValue);
  EXPECT_EQ(hipMemset2D(device, 23, 0, 24, 2), hipErrorInvalidPitchValue);
}

TEST_F(HostPlatform, A3DCopyMustFitItsRowsAndSlicesFromItsPosition) {
  const auto copyTo = [&](const hipPos& position) {
    hipMemcpy3DParms copy{};
    copy.srcPtr = {device, 16, 16, 4};
    copy.dstPtr = {pinned, 16, 16, 4};
    copy.dstPos = position;
    copy.extent = {8, 2, 2};
    copy.kind = hipMemcpyDeviceToHost;
    return hipMemcpy3D(&copy);
  };
  std::memset(pinned, 0, bytes);
  std::memset(device, 1, bytes);
  EXPECT_EQ(copyTo({8, 2, 14}), hipSuccess);
  EXPECT_EQ(std::accumulate(pinned, pinned + bytes, 0), 8 * 2 * 2);
  EXPECT_EQ(pinned[bytes - 1], 1);
  EXPECT_EQ(copyTo({9, 0, 0}), hipErrorInvalidValue);
  EXPECT_EQ(copyTo({0, 3, 0}), hipErrorInvalidValue);
  EXPECT_EQ(copyTo({0, 0, 15}), hipErrorInvalidValue);
  EXPECT_EQ(copyTo({0, 0, 16}), hipErrorInvalidValue);
}

TEST_F(HostPlatform, SymbolsAndArraysHaveBounds) {
  static char table[16];
  EXPECT_EQ(hipMemcpyToSymbol(HIP_SYMBOL(table), pinned, 8, 8), hipSuccess);
  EXPECT_EQ(hipMemcpyToSymbol(HIP_SYMBOL(table), pinned, 8, 9), hipErrorInvalidValue);
  EXPECT_EQ(hipMemcpyToSymbol(device, pinned, 8), hipErrorInvalidSymbol);

  const hipChannelFormatDesc format = {32, 0, 0, 0, hipChannelFormatKindSigned};
  hipArray_t array = nullptr;
  EXPECT_EQ(hipMallocArray(&array, &format, 65537), hipErrorInvalidValue);
  EXPECT_EQ(hipMallocArray(&array, &format, 1, 65537), hipErrorInvalidValue);
  ASSERT_EQ(hipMallocArray(&array, &format, 4, 2), hipSuccess);
  EXPECT_EQ(hipMemcpy2DToArray(array, 0, 0, pinned, 16, 16, 2, hipMemcpyDefault), hipSuccess);
  EXPECT_EQ(hipMemcpy2DToArray(array, 4, 0, pinned, 16, 16, 1, hipMemcpyDefault),
            hipErrorInvalidValue);
  EXPECT_EQ(hipFreeArray(array), hipSuccess);
  EXPECT_EQ(hipMemcpyAtoH(pinned, array, 0, 4), hipErrorInvalidHandle);
}

TEST_F(HostPlatform, MemoryIsFreedOnceByTheMatchingCall) {
  EXPECT_EQ(hipFree(pinned), hipErrorInvalidValue);
  EXPECT_EQ(hipHostFree(device), hipErrorInvalidValue);
  EXPECT_EQ(hipFree(device + 1), hipErrorInvalidValue);
  void* data = nullptr;
  EXPECT_EQ(hipMalloc(&data, SIZE_MAX / 2), hipErrorOutOfMemory);
  ASSERT_EQ(hipMalloc(&data, 1), hipSuccess);
  EXPECT_EQ(hipFree(data), hipSuccess);
  EXPECT_EQ(hipFree(data), hipErrorInvalidValue);
}

TEST_F(HostPlatform, RegisteredRangesCannotOverlap) {
  char block[30] = {};
  ASSERT_EQ(hipHostRegister(block + 10, 10, 0), hipSuccess);
  EXPECT_EQ(hipHostRegister(block, 11, 0), hipErrorHostMemoryAlreadyRegistered);
  EXPECT_EQ(hipHostRegister(block + 19, 11, 0), hipErrorHostMemoryAlreadyRegistered);
  EXPECT_EQ(hipHostRegister(block, 30, 0), hipErrorHostMemoryAlreadyRegistered);
  EXPECT_EQ(hipHostUnregister(block), hipErrorHostMemoryNotRegistered);
  EXPECT_EQ(hipHostUnregister(block + 10), hipSuccess);
}

TEST_F(HostPlatform, ADestroyedHandleIsRejected) {
  hipStream_t deadStream = Stream();
  hipEvent_t deadEvent = Event();
  EXPECT_EQ(hipMemsetAsync(device, 0, 1, deadStream), hipErrorInvalidHandle);
  EXPECT_EQ(hipStreamDestroy(deadStream), hipErrorInvalidHandle);
  EXPECT_EQ(hipEventRecord(deadEvent, stream), hipErrorInvalidHandle);
  EXPECT_EQ(hipGetLastError(), hipErrorInvalidHandle);
  EXPECT_EQ(hipGetLastError(), hipSuccess);
}

TEST_F(HostPlatform, ALaunchThatAGpuWouldRefuseIsRejected) {
  const auto launch = [&](dim3 grid, dim3 block, size_t sharedBytes) {
    hipLaunchKernelGGL(append, grid, block, sharedBytes, stream, &log, 1);
    return hipGetLastError();
  };
  EXPECT_EQ(launch(1, {32, 32}, 65536), hipSuccess);
  EXPECT_EQ(launch(0, 1, 0), hipErrorInvalidConfiguration);
  EXPECT_EQ(launch(1, {33, 32}, 0), hipErrorInvalidConfiguration);
  EXPECT_EQ(launch({1, 65536}, 1, 0), hipErrorInvalidConfiguration);
  EXPECT_EQ(launch(1, 1, 65537), hipErrorInvalidConfiguration);
  const DeviceScope notTheStreams(1);
  EXPECT_EQ(launch(1, 1, 0), hipErrorInvalidHandle);
  HIPCHECK(hipStreamSynchronize(stream));
  EXPECT_EQ(log, Numbers(1024, 1));
}

TEST_F(HostPlatform, QueuedWorkRunsOnlyWhenItsOwnStreamIsWaitedFor) {
  pinned[0] = 0;
  HIPCHECK(hipMemsetAsync(device, 7, 1, stream));
  HIPCHECK(hipMemcpyDtoHAsync(pinned, device, 1, stream));
  HIPCHECK(hipStreamSynchronize(other));
  {
    const DeviceScope otherDevice(1);
    HIPCHECK(hipDeviceSynchronize());
  }
  EXPECT_EQ(pinned[0], 0);
  HIPCHECK(hipStreamSynchronize(stream));
  EXPECT_EQ(pinned[0], 7);
}

TEST_F(HostPlatform, TheFirstPollSaysNotReadyAndIsNoError) {
  const Event event;
  enqueue(stream, 1);
  HIPCHECK(hipEventRecord(event, stream));
  enqueue(stream, 2);
  EXPECT_EQ(hipEventQuery(event), hipErrorNotReady);
  EXPECT_EQ(hipEventQuery(event), hipSuccess);
  EXPECT_EQ(log, Numbers{1});
  EXPECT_EQ(hipStreamQuery(stream), hipErrorNotReady);
  EXPECT_EQ(hipStreamQuery(stream), hipSuccess);
  EXPECT_EQ(log, (Numbers{1, 2}));
  EXPECT_EQ(hipGetLastError(), hipSuccess);
}

TEST_F(HostPlatform, TheNullStreamOrdersBlockingStreamsAlone) {
  const Stream nonBlocking(hipStreamNonBlocking);
  enqueue(nonBlocking, 4);
  enqueue(stream, 1);
  enqueue(nullptr, 2);
  enqueue(other, 3);
  HIPCHECK(hipStreamSynchronize(other));
  HIPCHECK(hipMemcpyHtoD(device, pinned, 1));
  EXPECT_EQ(log, (Numbers{1, 2, 3}));
  HIPCHECK(hipDeviceSynchronize());
  EXPECT_EQ(log, (Numbers{1, 2, 3, 4}));
}

TEST_F(HostPlatform, AStreamWaitsForAnEventAndNoFurther) {
  const Event event;
  enqueue(stream, 1);
  HIPCHECK(hipEventRecord(event, stream));
  enqueue(stream, 3);
  HIPCHECK(hipStreamWaitEvent(other, event, 0));
  enqueue(other, 2);
  HIPCHECK(hipStreamSynchronize(other));
  EXPECT_EQ(log, (Numbers{1, 2}));
}

TEST_F(HostPlatform, OnlyCompletedTimingEventsGiveATime) {
  const Event start;
  const Event stop;
  const Event untimed(hipEventDisableTiming);
  float milliseconds = -1;
  EXPECT_EQ(hipEventElapsedTime(&milliseconds, start, stop), hipErrorInvalidHandle);
  for (const Event* event : {&start, &untimed, &stop}) {
    HIPCHECK(hipEventRecord(*event, stream));
  }
  EXPECT_EQ(hipEventElapsedTime(&milliseconds, start, stop), hipErrorNotReady);
  HIPCHECK(hipEventSynchronize(stop));
  EXPECT_EQ(hipEventElapsedTime(&milliseconds, start, untimed), hipErrorInvalidHandle);
  EXPECT_EQ(hipEventElapsedTime(&milliseconds, start, stop), hipSuccess);
  EXPECT_GE(milliseconds, 0);
}

TEST_F(HostPlatform, PeerAccessIsEnabledOnceAndInOneDirection) {
  EXPECT_EQ(hipDeviceEnablePeerAccess(0, 0), hipErrorInvalidDevice);
  EXPECT_EQ(hipDeviceEnablePeerAccess(2, 0), hipErrorInvalidDevice);
  const PeerAccess access(0, 1);
  EXPECT_EQ(hipDeviceEnablePeerAccess(1, 0), hipErrorPeerAccessAlreadyEnabled);
  const DeviceScope scope(1);
  EXPECT_EQ(hipDeviceDisablePeerAccess(0), hipErrorPeerAccessNotEnabled);
}

TEST_F(HostPlatform, APeerCopyNamesTheTrueDevices) {
  const Allocation peer({Memory::device, 1}, 1);
  *device = 9;
  EXPECT_EQ(hipMemcpyPeerAsync(peer.data(), 0, device, 1, 1, stream), hipErrorInvalidDevice);
  HIPCHECK(hipMemcpyPeerAsync(peer.data(), 1, device, 0, 1, stream));
  HIPCHECK(hipStreamSynchronize(stream));
  EXPECT_EQ(*peer.data<char>(), 9);
}

TEST_F(HostPlatform, AGraphReplaysWhatWasCapturedAndOutlivesItsSource) {
  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  EXPECT_EQ(hipStreamEndCapture(stream, &graph), hipErrorIllegalState);
  EXPECT_EQ(hipStreamBeginCapture(nullptr, hipStreamCaptureModeGlobal), hipErrorIllegalState);
  HIPCHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  EXPECT_EQ(hipStreamSynchronize(stream), hipErrorIllegalState);
  hipGetLastError();
  enqueue(stream, 1);
  enqueue(stream, 2);
  HIPCHECK(hipStreamEndCapture(stream, &graph));
  HIPCHECK(hipGraphInstantiateWithFlags(&executable, graph, 0));
  EXPECT_EQ(hipGraphLaunch(reinterpret_cast<hipGraphExec_t>(graph), other), hipErrorInvalidHandle);
  HIPCHECK(hipGraphDestroy(graph));
  HIPCHECK(hipDeviceSynchronize());
  HIPCHECK(hipGraphLaunch(executable, other));
  HIPCHECK(hipGraphLaunch(executable, other));
  HIPCHECK(hipGraphExecDestroy(executable));
  EXPECT_EQ(log, Numbers{});
  HIPCHECK(hipStreamSynchronize(other));
  EXPECT_EQ(log, (Numbers{1, 2, 1, 2}));
}

class HostGraph : public HostPlatform {
 protected:
  void SetUp() override { HIPCHECK(hipGraphCreate(&graph, 0)); }
  void TearDown() override {
    HIPCHECK(hipGraphDestroy(graph));
    HostPlatform::TearDown();
  }

  const hipKernelNodeParams* appending(int value) {
    number = value;
    launch.func = const_cast<void*>(platform::kernelAddress(append));
    launch.kernelParams = arguments;
    return &launch;
  }
  hipGraphNode_t add(int value, const std::vector<hipGraphNode_t>& after = {}) {
    hipGraphNode_t node = nullptr;
    HIPCHECK(hipGraphAddKernelNode(&node, graph, after.data(), after.size(), appending(value)));
    return node;
  }

  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  Numbers* target = &log;
  int number = 0;
  void* arguments[2] = {&target, &number};
  hipKernelNodeParams launch{};
};

TEST_F(HostGraph, OnlyDependenciesKeepNodesInTheOrderOfAdding) {
  hipGraphNode_t first = add(1);
  hipGraphNode_t last = add(4, {add(2, {first})});
  hipGraphNode_t unordered = add(3, {first});
  HIPCHECK(hipGraphInstantiateWithFlags(&executable, graph, 0));
  HIPCHECK(hipGraphLaunch(executable, stream));
  HIPCHECK(hipGraphExecDestroy(executable));
  HIPCHECK(hipStreamSynchronize(stream));
  EXPECT_EQ(log, (Numbers{1, 3, 2, 4}));

  EXPECT_EQ(hipGraphAddDependencies(graph, &first, &unordered, 1), hipErrorInvalidValue);
  HIPCHECK(hipGraphAddDependencies(graph, &last, &first, 1));
  EXPECT_EQ(hipGraphInstantiateWithFlags(&executable, graph, 0), hipErrorInvalidValue);
}

TEST_F(HostGraph, AnUpdateChangesLaterLaunchesAndKeepsTheShape) {
  hipGraphNode_t node = add(1);
  hipGraphNode_t errorNode = nullptr;
  hipGraphExecUpdateResult result = hipGraphExecUpdateError;
  HIPCHECK(hipGraphInstantiateWithFlags(&executable, graph, 0));
  HIPCHECK(hipGraphKernelNodeSetParams(node, appending(3)));
  HIPCHECK(hipGraphLaunch(executable, stream));
  HIPCHECK(hipGraphExecKernelNodeSetParams(executable, node, appending(2)));
  HIPCHECK(hipGraphLaunch(executable, stream));
  HIPCHECK(hipGraphExecUpdate(executable, graph, &errorNode, &result));
  HIPCHECK(hipGraphLaunch(executable, stream));
  HIPCHECK(hipStreamSynchronize(stream));
  EXPECT_EQ(log, (Numbers{1, 2, 3}));

  add(4);
  EXPECT_EQ(hipGraphExecUpdate(executable, graph, &errorNode, &result),
            hipErrorGraphExecUpdateFailure);
  EXPECT_EQ(result, hipGraphExecUpdateErrorTopologyChanged);
  HIPCHECK(hipGraphExecDestroy(executable));
}

TEST_F(HostPlatform, AnAttributeAgreesWithThePropertiesOfItsDevice) {
  hipDeviceProp_t properties{};
  HIPCHECK(hipGetDeviceProperties(&properties, 1));
  int value = 0;
  HIPCHECK(hipDeviceGetAttribute(&value, hipDeviceAttributeClockRate, 1));
  EXPECT_EQ(value, properties.clockRate);
  HIPCHECK(hipDeviceGetAttribute(&value, hipDeviceAttributePciBusId, 1));
  EXPECT_EQ(value, 1);
  EXPECT_EQ(hipDeviceGetAttribute(&value, hipDeviceAttributeWarpSize, 2), hipErrorInvalidDevice);
  EXPECT_EQ(hipDeviceGetAttribute(&value, hipDeviceAttribute_t{-1}, 0), hipErrorInvalidValue);
}

TEST_F(HostPlatform, TheErrorsTextNamesWhatIsNotImplemented) {
  EXPECT_STREQ(hipGetErrorString(hipDeviceReset()),
               "the host platform does not implement hipDeviceReset");
  EXPECT_EQ(hipPeekAtLastError(), hipErrorNotSupported);
  EXPECT_STREQ(hipGetErrorString(hipStreamQuery(hipStreamPerThread)),
               "the host platform does not implement hipStreamQuery with hipStreamPerThread");
}

TEST_F(HostPlatform, VirtualMemoryIsMappedInWholePiecesAndKeepsItsContent) {
  hipMemAllocationProp properties{};
  size_t piece = 0;
  HIPCHECK(hipMemGetAllocationGranularity(&piece, &properties, hipMemAllocationGranularityMinimum));
  void* start = nullptr;
  hipMemGenericAllocationHandle_t memory{};
  EXPECT_EQ(hipMemCreate(&memory, piece + 1, &properties, 0), hipErrorInvalidValue);
  HIPCHECK(hipMemCreate(&memory, piece, &properties, 0));
  HIPCHECK(hipMemAddressReserve(&start, 2 * piece, 0, nullptr, 0));
  char* first = static_cast<char*>(start);
  const hipMemAccessDesc access{{hipMemLocationTypeDevice, 0}, hipMemAccessFlagsProtReadWrite};

  EXPECT_EQ(hipMemSetAccess(first, piece, &access, 1), hipErrorInvalidValue);
  HIPCHECK(hipMemMap(first, piece, 0, memory, 0));
  EXPECT_EQ(hipMemMap(first, piece, 0, memory, 0), hipErrorInvalidValue);
  EXPECT_EQ(hipMemUnmap(first, 2 * piece), hipErrorInvalidValue);
  EXPECT_EQ(hipMemAddressFree(first, 2 * piece), hipErrorInvalidValue);
  HIPCHECK(hipMemMap(first + piece, piece, 0, memory, 0));
  HIPCHECK(hipMemRelease(memory));
  HIPCHECK(hipMemSetAccess(first, 2 * piece, &access, 1));
  HIPCHECK(hipMemset(first, 7, piece));
  HIPCHECK(hipDeviceSynchronize());
  EXPECT_EQ(first[2 * piece - 1], 7);
  HIPCHECK(hipMemUnmap(first, 2 * piece));
  HIPCHECK(hipMemAddressFree(first, 2 * piece));
}

TEST_F(HostPlatform, AnExportKeepsTheDataAndCannotBeOpenedByItsOwnProcess) {
  const Allocation pages(Memory::device, 64_KiB);
  HIPCHECK(hipMemset(pages.data(), 7, 64_KiB));
  HIPCHECK(hipDeviceSynchronize());
  hipIpcMemHandle_t handle{};
  HIPCHECK(hipIpcGetMemHandle(&handle, pages.data()));
  EXPECT_EQ(pages.data<char>()[64_KiB - 1], 7);
  void* opened = nullptr;
  EXPECT_EQ(hipIpcOpenMemHandle(&opened, handle, hipIpcMemLazyEnablePeerAccess),
            hipErrorInvalidHandle);
  EXPECT_EQ(hipIpcGetMemHandle(&handle, pinned), hipErrorInvalidValue);
}

TEST(Vectors, OperatorsWorkOnEachElement) {
  EXPECT_EQ((make_double1(1) + 2).x, 3);
  const float2 quotient = 1 / make_float2(2, 4);
  EXPECT_EQ((std::vector{quotient.x, quotient.y}), (std::vector{0.5F, 0.25F}));
  int3 three = make_int3(7, 8, 9);
  (three -= make_int3(1, 3, 5)) *= 2;
  EXPECT_EQ((Numbers{three.x, three.y, three.z}), (Numbers{12, 10, 8}));
  const uchar4 bits = ~make_uchar4(0, 1, 2, 255) >> 1;
  EXPECT_EQ((Numbers{bits.x, bits.y, bits.z, bits.w}), (Numbers{127, 127, 126, 0}));
  EXPECT_TRUE(std::signbit((-make_float1(0)).x));
  for (const int4 other :
       {int4{0, 2, 3, 4}, int4{1, 0, 3, 4}, int4{1, 2, 0, 4}, int4{1, 2, 3, 0}}) {
    EXPECT_TRUE(other != make_int4(1, 2, 3, 4));
    EXPECT_TRUE(other == other + 0);
  }
}

TEST_F(HostPlatform, ArgumentsAreCopiedAtTheLaunch) {
  Numbers* target = &log;
  int number = 1;
  void* arguments[] = {&target, &number};
  HIPCHECK(hipLaunchKernel(platform::kernelAddress(append), 1, 1, arguments, 0, stream));
  number = 2;
  HIPCHECK(hipStreamSynchronize(stream));
  EXPECT_EQ(log, Numbers{1});
}

__global__ void countVisits(int* visits) {
  __syncthreads();
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  atomicAdd(&visits[block * blockDim.x * blockDim.y * blockDim.z + thread], 1);
}

TEST_F(HostPlatform, EveryThreadRunsOnceAndKeepsItsIndexAcrossABarrier) {
  Numbers visits(24 * 30);
  HIP_LAUNCH(countVisits, dim3(2, 3, 4), dim3(5, 3, 2), stream, visits.data());
  HIPCHECK(hipStreamSynchronize(stream));
  EXPECT_EQ(visits, Numbers(24 * 30, 1));
}

// In each step the upper half of the threads exits, so thread 0 is the last one left.
__global__ void sumBlocks(const int* values, int* sums) {
  __shared__ int partial[1024];
  partial[threadIdx.x] = values[blockIdx.x * blockDim.x + threadIdx.x];
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x >= half) {
      return;
    }
    partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  sums[blockIdx.x] = partial[0];
}

TEST_F(HostPlatform, ABlockReductionSumsEachBlock) {
  for (const int threads : {1, 2, 64, 1024}) {
    Numbers values(2 * threads);
    std::iota(values.begin(), values.end(), 1);
    Numbers sums(2);
    HIP_LAUNCH(sumBlocks, 2, threads, stream, values.data(), sums.data());
    HIPCHECK(hipStreamSynchronize(stream));
    const int first = threads * (threads + 1) / 2;
    EXPECT_EQ(sums, (Numbers{first, first + threads * threads}));
  }
}

__global__ void logRounds(Numbers* log, const int* roundsOfThread) {
  for (int round = 0; round < roundsOfThread[threadIdx.x]; ++round) {
    log->push_back(round);
    __syncthreads();
  }
}

TEST_F(HostPlatform, NoThreadPassesABarrierEarlyWhicheverThreadsHaveExited) {
  for (int choice = 0; choice < 256; ++choice) {
    const Numbers rounds = {choice % 4, choice / 4 % 4, choice / 16 % 4, choice / 64};
    log.clear();
    HIP_LAUNCH(logRounds, 1, 4, stream, &log, rounds.data());
    HIPCHECK(hipStreamSynchronize(stream));
    ASSERT_EQ(log.size(), std::accumulate(rounds.begin(), rounds.end(), size_t{0})) << choice;
    ASSERT_TRUE(std::is_sorted(log.begin(), log.end())) << choice;
  }
}

}  // namespace
}  // namespace perf
