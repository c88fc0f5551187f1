# cmake/Harness.cmake lists what a targets.cmake defines.
add_library(hipperf_runtime INTERFACE)
target_include_directories(hipperf_runtime
  INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_LIST_DIR}/include>"
    "$<BUILD_INTERFACE:${HIPPERF_MISSING_HEADERS}>")
target_compile_definitions(hipperf_runtime INTERFACE HIPPERF_PLATFORM_NVIDIA __HIP_PLATFORM_NVIDIA__)
if(HIPPERF_WHEEL)
  # A wheel holds one copy of the runtime for all its programs.
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)
  target_link_libraries(hipperf_runtime INTERFACE CUDA::cudart)
else()
  target_link_libraries(hipperf_runtime INTERFACE CUDA::cudart_static)
endif()

add_library(hipperf_kernels INTERFACE)
target_compile_features(hipperf_kernels INTERFACE cuda_std_17)
target_link_libraries(hipperf_kernels INTERFACE hipperf_runtime)
