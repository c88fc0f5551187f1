# The harness library, hipperf::harness.
#
# It uses what platforms/<name>/targets.cmake defines:
#   hipperf_runtime            target to link for HIP calls
#   hipperf_kernels            target to link for kernels as well
#   HIPPERF_PLAIN_CXX_OPTIONS  compile options for sources without kernels
include("${CMAKE_CURRENT_LIST_DIR}/Embed.cmake")

set(src "${PROJECT_SOURCE_DIR}/src")
# CLI11, fmt, nlohmann-json and hwloc stay out of include/. Under hipcc and nvcc they would add
# about 10 s to each benchmark, and the classic macros and globals clash with them.
# In the folders of src/, a source that needs HIP is named *.hip.cpp. All others form hipperf_core,
# which is compiled without the platform's include folder, so that it cannot include HIP's headers.
file(GLOB core_sources CONFIGURE_DEPENDS "${src}/*/*.cpp")
file(GLOB hip_sources CONFIGURE_DEPENDS "${src}/*/*.hip.cpp")
file(GLOB kernel_sources CONFIGURE_DEPENDS "${src}/kernels/*.hip.cpp")
list(REMOVE_ITEM core_sources ${hip_sources})
list(REMOVE_ITEM hip_sources ${kernel_sources})

_hipperf_add_build_record(hipperf_harness_build hipperfHarnessBuild)

add_library(hipperf_core STATIC
  ${core_sources} "${src}/timer.cpp" $<TARGET_OBJECTS:hipperf_harness_build>)
target_include_directories(hipperf_core PRIVATE "${HWLOC_INCLUDE_DIR}")
# CLI11 and nlohmann-json are only headers, so a user of the installed library does not need them.
target_link_libraries(hipperf_core PRIVATE
  $<BUILD_INTERFACE:CLI11::CLI11> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
  hipperf::hwloc Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(hipperf_core PRIVATE HIPPERF_VERSION="${PROJECT_VERSION}")
_hipperf_embed_data(hipperf_core)
add_library(hipperf::core ALIAS hipperf_core)

add_library(hipperf_harness_kernels OBJECT ${kernel_sources})
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE ${HIPPERF_KERNEL_LANGUAGE})
target_link_libraries(hipperf_harness_kernels PRIVATE hipperf_kernels)

add_library(hipperf_harness STATIC
  ${hip_sources} "${src}/test_common.cpp" "${src}/printf_common.cpp"
  $<TARGET_OBJECTS:hipperf_harness_kernels>)
target_link_libraries(hipperf_harness PRIVATE hipperf_core hipperf_runtime INTERFACE hipperf_kernels)
list(JOIN HIPPERF_GPUS " " gpus)
target_compile_definitions(hipperf_harness PRIVATE HIPPERF_GPUS="${gpus}")
# src/measure/waits.hip.cpp times these calls.
set(runtime hip)
if(HIPPERF_PLATFORM STREQUAL "nvidia")
  set(runtime cuda)
endif()
foreach(call DeviceSynchronize StreamSynchronize EventSynchronize StreamQuery EventQuery)
  target_link_options(hipperf_harness INTERFACE "$<HOST_LINK:LINKER:--wrap=${runtime}${call}>")
endforeach()
add_library(hipperf::harness ALIAS hipperf_harness)

foreach(library hipperf_core hipperf_harness_kernels hipperf_harness)
  target_include_directories(${library}
    PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" PRIVATE "${src}")
  target_compile_features(${library} PUBLIC cxx_std_17)
  target_compile_options(${library} PRIVATE ${HIPPERF_MODULE_OPTIONS})
endforeach()
foreach(library hipperf_core hipperf_harness)
  target_link_libraries(${library} PRIVATE fmt::fmt)
  target_compile_options(${library} PRIVATE ${HIPPERF_PLAIN_CXX_OPTIONS})
endforeach()

# Most of a small file's compile time goes on the standard headers, so files are compiled together.
set_target_properties(hipperf_core hipperf_harness PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# The classic macros, such as failed(), would clash with names in the other files.
set_source_files_properties("${src}/test_common.cpp" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# These spend seconds in templates and are never timed, so optimizing them only slows the build.
# In a wheel, all programs share one copy of them (Wheel.cmake), so they must keep no state.
set(untimed_sources
  cli/command_line cli/selection doctor/older_secrets doctor/result_text output/privacy
  output/run_record)
list(TRANSFORM untimed_sources REPLACE ".+" "${src}/\\0.cpp")
set_source_files_properties(${untimed_sources} PROPERTIES COMPILE_OPTIONS -O0)
