# What a wheel holds besides the Python package. Under the environment's prefix, pip installs:
#
#   bin/NAME                                       a script that starts the program
#   libexec/hipperf/performance_tests/GROUP/NAME   the program and its module, as in a build folder
#   libexec/hipperf/lib/                           the libraries that the programs share
#
# The compiled code is that of an ordinary build. It is linked differently, to take less room.
set(private "${SKBUILD_DATA_DIR}/libexec/hipperf")
set(staging "${PROJECT_BINARY_DIR}/wheel")

# Each module needs its own copy of the harness's state (src/run/server.h). But most of the
# harness's bytes are in its untimed sources, which have no state, so these become one library.
# If they call into another file, the link fails. List that file here, if it has no state either.
set(helpers cli/numbers doctor/evidence machine/pci_link output/text run/name)
list(TRANSFORM helpers REPLACE ".+" "${src}/\\0.cpp")
add_library(hipperf_untimed SHARED ${helpers}
  "$<FILTER:$<TARGET_OBJECTS:hipperf_core>,EXCLUDE,/Unity/>")
set_target_properties(hipperf_untimed PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
target_include_directories(hipperf_untimed PRIVATE "${PROJECT_SOURCE_DIR}/include" "${src}")
target_compile_options(hipperf_untimed PRIVATE -O0 ${HIPPERF_PLAIN_CXX_OPTIONS})
target_link_libraries(hipperf_untimed PRIVATE fmt::fmt)
file(WRITE "${staging}/untimed.exports" "{ global: _ZN4perf*; _ZNK4perf*; local: *; };\n")
target_link_options(hipperf_untimed PRIVATE
  LINKER:-s,-z,defs,-Bsymbolic,--version-script=wheel/untimed.exports)
install(TARGETS hipperf_untimed DESTINATION "${private}/lib")

get_directory_property(programs HIT_PROGRAMS_performance_tests)
foreach(program IN LISTS programs)
  _hipperf_locate_program(${program})
  string(REGEX REPLACE "[^/]+" ".." up "${group}")
  set(folders "$ORIGIN/${up}/lib")
  if(HIPPERF_PLATFORM STREQUAL "amd")
    list(APPEND folders /opt/rocm/lib)
  endif()
  set_target_properties(${program} PROPERTIES INSTALL_RPATH "${folders}" BUILD_WITH_INSTALL_RPATH ON)
  # These come before hipperf_core, so that the linker takes none of the untimed objects from it,
  # not even for their copies of the standard library's functions.
  target_link_libraries(${program} PRIVATE hipperf_untimed stdc++)
  # With the newer tags, LD_LIBRARY_PATH comes first, so that it can still choose a runtime.
  target_link_options(${program} PRIVATE
    "$<HOST_LINK:LINKER:--enable-new-dtags>" "$<HOST_LINK:LINKER:--strip-all>")
  add_custom_command(TARGET ${program} POST_BUILD VERBATIM
    COMMAND sh "${CMAKE_CURRENT_LIST_DIR}/link-launcher" "${CMAKE_C_COMPILER}" "${path}")

  # A wheel cannot hold a symbolic link.
  file(WRITE "${staging}/bin/${name}" "#!/bin/sh\nself=$(readlink -f -- \"$0\")\n"
    "exec \"\${self%/*/*}/libexec/hipperf/${path}\" \"$@\"\n")
  install(PROGRAMS "${staging}/bin/${name}" DESTINATION "${SKBUILD_SCRIPTS_DIR}")
endforeach()
install(DIRECTORY "${PROJECT_BINARY_DIR}/performance_tests" DESTINATION "${private}"
  USE_SOURCE_PERMISSIONS)

# Copies a shared library under the name that the programs ask for. A static one has no such name.
function(_hipperf_bundle_library target)
  get_target_property(file ${target} LOCATION)
  file(REAL_PATH "${file}" file)
  execute_process(COMMAND "${CMAKE_COMMAND}" -E env LC_ALL=C readelf --dynamic "${file}"
    OUTPUT_VARIABLE entries COMMAND_ERROR_IS_FATAL ANY)
  if(entries MATCHES "soname: \\[([^]]+)]")
    install(FILES "${file}" DESTINATION "${private}/lib" RENAME "${CMAKE_MATCH_1}")
  endif()
endfunction()

# Copies the first of the named files that is found. The last is a header with the library's notice.
function(_hipperf_bundle_licence library)
  find_file(HIPPERF_LICENCE_${library} NAMES ${ARGN} REQUIRED
    HINTS ${CUDAToolkit_INCLUDE_DIRS} "${CUDAToolkit_LIBRARY_ROOT}"
    PATH_SUFFIXES share/doc share/licenses)
  file(REAL_PATH "${HIPPERF_LICENCE_${library}}" file)
  install(FILES "${file}" DESTINATION "${SKBUILD_METADATA_DIR}/licenses" RENAME ${library}.txt)
endfunction()

_hipperf_bundle_library(fmt::fmt)
_hipperf_bundle_library(hipperf::hwloc)
_hipperf_bundle_licence(fmt libfmt-dev/copyright fmt/LICENSE fmt/LICENSE.rst fmt/format.h)
_hipperf_bundle_licence(hwloc libhwloc-dev/copyright hwloc/COPYING hwloc-libs/COPYING hwloc.h)
_hipperf_bundle_licence(CLI11 libcli11-dev/copyright cli11-devel/LICENSE CLI/Version.hpp)
_hipperf_bundle_licence(nlohmann-json
  nlohmann-json3-dev/copyright json-devel/LICENSE.MIT nlohmann/json_fwd.hpp)
if(HIPPERF_PLATFORM STREQUAL "nvidia")
  _hipperf_bundle_library(CUDA::cudart)
  file(GLOB from_pip RELATIVE "${CUDAToolkit_LIBRARY_ROOT}"
    "${CUDAToolkit_LIBRARY_ROOT}/*/nvidia_cuda_runtime*/licenses/License.txt")
  _hipperf_bundle_licence(cudart EULA.txt ${from_pip} cuda_runtime_api.h)
endif()
