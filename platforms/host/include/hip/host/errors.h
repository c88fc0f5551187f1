// Error codes, and the calls that the host platform declares and does not implement.
#pragma once

#define HIPHOST_ERRORS(ERROR)                     \
  ERROR(hipSuccess, 0)                            \
  ERROR(hipErrorInvalidValue, 1)                  \
  ERROR(hipErrorOutOfMemory, 2)                   \
  ERROR(hipErrorNotInitialized, 3)                \
  ERROR(hipErrorDeinitialized, 4)                 \
  ERROR(hipErrorInvalidConfiguration, 9)          \
  ERROR(hipErrorInvalidPitchValue, 12)            \
  ERROR(hipErrorInvalidSymbol, 13)                \
  ERROR(hipErrorInvalidDevicePointer, 17)         \
  ERROR(hipErrorInvalidMemcpyDirection, 21)       \
  ERROR(hipErrorInsufficientDriver, 35)           \
  ERROR(hipErrorInvalidDeviceFunction, 98)        \
  ERROR(hipErrorNoDevice, 100)                    \
  ERROR(hipErrorInvalidDevice, 101)               \
  ERROR(hipErrorInvalidImage, 200)                \
  ERROR(hipErrorInvalidContext, 201)              \
  ERROR(hipErrorMapFailed, 205)                   \
  ERROR(hipErrorNoBinaryForGpu, 209)              \
  ERROR(hipErrorUnsupportedLimit, 215)            \
  ERROR(hipErrorPeerAccessUnsupported, 217)       \
  ERROR(hipErrorFileNotFound, 301)                \
  ERROR(hipErrorInvalidHandle, 400)               \
  ERROR(hipErrorIllegalState, 401)                \
  ERROR(hipErrorNotFound, 500)                    \
  ERROR(hipErrorNotReady, 600)                    \
  ERROR(hipErrorIllegalAddress, 700)              \
  ERROR(hipErrorLaunchOutOfResources, 701)        \
  ERROR(hipErrorLaunchTimeOut, 702)               \
  ERROR(hipErrorPeerAccessAlreadyEnabled, 704)    \
  ERROR(hipErrorPeerAccessNotEnabled, 705)        \
  ERROR(hipErrorSetOnActiveProcess, 708)          \
  ERROR(hipErrorAssert, 710)                      \
  ERROR(hipErrorHostMemoryAlreadyRegistered, 712) \
  ERROR(hipErrorHostMemoryNotRegistered, 713)     \
  ERROR(hipErrorLaunchFailure, 719)               \
  ERROR(hipErrorCooperativeLaunchTooLarge, 720)   \
  ERROR(hipErrorNotSupported, 801)                \
  ERROR(hipErrorStreamCaptureUnsupported, 900)    \
  ERROR(hipErrorStreamCaptureInvalidated, 901)    \
  ERROR(hipErrorGraphExecUpdateFailure, 910)      \
  ERROR(hipErrorUnknown, 999)

enum hipError_t {
#define HIPHOST_ENUMERATOR(name, number) name = (number),
  HIPHOST_ERRORS(HIPHOST_ENUMERATOR)
#undef HIPHOST_ENUMERATOR
};

// These are older names of the errors above.
constexpr hipError_t hipErrorMemoryAllocation = hipErrorOutOfMemory;
constexpr hipError_t hipErrorInitializationError = hipErrorNotInitialized;
constexpr hipError_t hipErrorInvalidResourceHandle = hipErrorInvalidHandle;

const char* hipGetErrorName(hipError_t error);
// Returns the error's name. For hipErrorNotSupported, it returns a sentence that says what this
// thread last asked for in vain, such as "the host platform does not implement hipMemCreate".
const char* hipGetErrorString(hipError_t error);
hipError_t hipGetLastError();
hipError_t hipPeekAtLastError();

namespace hiphost {
hipError_t unimplementedCall(const char* name);
}  // namespace hiphost

// Defines a call that only returns hipErrorNotSupported, which HIPCHECK turns into a skip. The
// arguments are the call's name and the types of its parameters.
#define HIPHOST_UNIMPLEMENTED(name, ...)                                              \
  inline hipError_t name(__VA_ARGS__) { return ::hiphost::unimplementedCall(#name); } \
  static_assert(true, "a semicolon follows the macro")
