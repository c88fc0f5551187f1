# The nvidia platform: nvcc and our own mapping onto CUDA. cmake/Benchmarks.cmake lists what a
# platform.cmake defines.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  if(HIPPERF_INSTALLED_GPUS AND NOT HIPPERF_INSTALLED_GPUS STREQUAL "native")
    set(HIPPERF_GPUS ${HIPPERF_INSTALLED_GPUS})
  elseif(HIPPERF_NVIDIA_GPU)
    set(HIPPERF_GPUS native)
  else()
    # Without a GPU to ask, build the PTX that every GPU since Turing can compile as it starts.
    set(HIPPERF_GPUS 75-virtual)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${HIPPERF_GPUS}" CACHE STRING "The NVIDIA GPUs to build for")
endif()
if(HIPPERF_NVCC AND NOT DEFINED CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER "${HIPPERF_NVCC}")
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)

include("${CMAKE_CURRENT_LIST_DIR}/../common/missing_headers.cmake")

set(HIPPERF_KERNEL_LANGUAGE CUDA)
set(HIPPERF_TOOLKIT "CUDA ${CUDAToolkit_VERSION_MAJOR}")
set(HIPPERF_GPUS ${CMAKE_CUDA_ARCHITECTURES})
set(HIPPERF_HIT_ARGUMENTS
  HIP_PATH "${CMAKE_CURRENT_LIST_DIR}"
  HIP_COMPILER "${CMAKE_CUDA_COMPILER}" -x cu -std=c++17 -DHIPPERF_PLATFORM_NVIDIA
    -D__HIP_PLATFORM_NVIDIA__ "-I${CMAKE_CURRENT_LIST_DIR}/include" "-I${HIPPERF_MISSING_HEADERS}")
