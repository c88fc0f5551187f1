# cmake/Harness.cmake lists what a targets.cmake defines.
add_library(hipperf_runtime INTERFACE)
target_include_directories(hipperf_runtime
  INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_LIST_DIR}/include>")
target_compile_definitions(hipperf_runtime INTERFACE HIPPERF_PLATFORM_AMD)
target_link_libraries(hipperf_runtime INTERFACE hip::host)

add_library(hipperf_kernels INTERFACE)
target_link_libraries(hipperf_kernels INTERFACE hipperf_runtime hip::device)

# hipcc would otherwise compile every file a second time, for the device.
set(HIPPERF_PLAIN_CXX_OPTIONS -xc++)
# hipcc gives a path that ends in .a to a shell unquoted, which fails under a prefix with a space.
set(CMAKE_STATIC_LIBRARY_SUFFIX .archive)
