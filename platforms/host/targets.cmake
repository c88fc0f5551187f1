# cmake/Harness.cmake lists what a targets.cmake defines.
file(GLOB host_sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/src/*.cpp")
add_library(hipperf_runtime STATIC ${host_sources})
target_include_directories(hipperf_runtime
  PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_LIST_DIR}/include>"
    "$<BUILD_INTERFACE:${HIPPERF_MISSING_HEADERS}>")
target_compile_definitions(hipperf_runtime PUBLIC HIPPERF_PLATFORM_HOST)
set_target_properties(hipperf_runtime PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# %hc names the file, so a parent project's settings must not move or rename it.
set_target_properties(hipperf_runtime PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY "$<1:${HIPPERF_LIBRARY_DIR}>" DEBUG_POSTFIX "")
target_compile_options(hipperf_runtime PRIVATE ${HIPPERF_MODULE_OPTIONS})
target_compile_features(hipperf_runtime PUBLIC cxx_std_17)
target_link_libraries(hipperf_runtime PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

add_library(hipperf_kernels INTERFACE)
target_link_libraries(hipperf_kernels INTERFACE hipperf_runtime)
# Kernels use `#pragma unroll`, which GCC does not know.
target_compile_options(hipperf_kernels INTERFACE -Wno-unknown-pragmas)
