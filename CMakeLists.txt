cmake_minimum_required(VERSION 3.24)
include(cmake/Platform.cmake)
project(hipperf VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Benchmarks of what the HIP GPU runtime costs")

option(HIPPERF_BUILD_PROGRAMS "Build hipperf's own benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(HIPPERF_BUILD_TESTS "Build what the tests need (GoogleTest, on host)" OFF)
option(HIPPERF_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${HIPPERF_WERROR})
if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  # An installed program must still find a library outside the loader's folders, as in /opt/rocm.
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")
  enable_testing()
endif()

set(HIPPERF_LIBRARY_DIR "${PROJECT_BINARY_DIR}")
include(cmake/Benchmarks.cmake)
include(platforms/${HIPPERF_PLATFORM}/targets.cmake)
include(cmake/Harness.cmake)

if(HIPPERF_BUILD_PROGRAMS)
  hipperf_add_benchmarks(perftests performance_tests)
endif()

if(HIPPERF_BUILD_TESTS)
  hipperf_add_benchmarks(docs/example example)
  hipperf_add_benchmarks(tests/programs/fixtures fixtures)
  if(HIPPERF_PLATFORM STREQUAL "host")
    add_subdirectory(tests/unit)
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
  include(cmake/Package.cmake)
endif()
