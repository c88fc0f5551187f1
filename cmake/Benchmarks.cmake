# Defines hipperf_add_benchmarks(), and finds what it needs. The checkout and an installation both
# include this file, having set HIPPERF_PLATFORM and HIPPERF_LIBRARY_DIR.
#
# platforms/<name>/platform.cmake finds the platform's compiler and runtime, and defines:
#   HIPPERF_KERNEL_LANGUAGE    the CMake language of sources with kernels
#   HIPPERF_HIT_ARGUMENTS      the platform's arguments to hit_add_directory
#   HIPPERF_TOOLKIT            the runtime's name and major version, which fix the binary interface
#   HIPPERF_GPUS               the architectures built for
# An installation also sets HIPPERF_INSTALLED_GPUS, which is the default for HIPPERF_GPUS, and
# HIPPERF_INSTALLED_HEADERS, the folder of the harness's headers.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
if(NOT TARGET hipperf::hwloc)
  find_library(HWLOC_LIBRARY hwloc REQUIRED)
  add_library(hipperf::hwloc UNKNOWN IMPORTED)
  set_target_properties(hipperf::hwloc PROPERTIES IMPORTED_LOCATION "${HWLOC_LIBRARY}")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/../platforms/${HIPPERF_PLATFORM}/platform.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/../hit/Hit.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/BuildRecord.cmake")

# Code that is compiled so can be linked into a module (link-program), and is inlined as before.
set(HIPPERF_MODULE_OPTIONS -fPIC -fno-semantic-interposition)
list(TRANSFORM HIPPERF_MODULE_OPTIONS PREPEND "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=>")

# Returns the options that give a BUILD_CMD's compiler the harness, in place of test_common.cpp.
function(_hipperf_harness_options result)
  set(headers "${HIPPERF_INSTALLED_HEADERS}")
  if(NOT headers)
    set(headers "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../include")
  endif()
  # The whole archives are linked because the options may come before the program's own source.
  set(for_linker --whole-archive "$<TARGET_FILE:hipperf::harness>" "$<TARGET_FILE:hipperf::core>"
    --no-whole-archive)
  set(libraries "${HWLOC_LIBRARY}")
  get_target_property(fmt_is_imported fmt::fmt IMPORTED)
  if(fmt_is_imported)
    # A parent project cannot see an imported target of ours, so it needs the path.
    get_target_property(fmt_library fmt::fmt LOCATION)
    list(APPEND libraries "${fmt_library}")
  else()
    list(APPEND for_linker "$<TARGET_FILE:fmt::fmt>")
  endif()
  foreach(library IN LISTS libraries)
    list(APPEND for_linker "${library}")
    cmake_path(GET library PARENT_PATH folder)
    if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
      list(APPEND for_linker "-rpath=${folder}")
    endif()
  endforeach()
  set(options "-I${headers}")
  foreach(word IN LISTS for_linker)
    if(HIPPERF_KERNEL_LANGUAGE STREQUAL "CUDA")
      # nvcc splits the word at spaces and commas unless it has quotes of its own.
      set(word "\"${word}\"")
    endif()
    list(APPEND options -Xlinker "${word}")
  endforeach()
  set(${result} ${options} -lpthread -ldl PARENT_SCOPE)
endfunction()
_hipperf_harness_options(_hipperf_options)

# These are global properties because a parent project cannot see this folder's variables.
set_property(GLOBAL PROPERTY HIPPERF_KERNEL_LANGUAGE ${HIPPERF_KERNEL_LANGUAGE})
set_property(GLOBAL PROPERTY HIPPERF_MODULE_OPTIONS ${HIPPERF_MODULE_OPTIONS})
set_property(GLOBAL PROPERTY HIPPERF_HIT_ARGUMENTS
  ${HIPPERF_HIT_ARGUMENTS} PROVIDED_OPTIONS ${_hipperf_options})

# hipperf_add_benchmarks(<folder> [<label>]) builds a folder of benchmarks on the harness, and adds
# their tests. It is a macro because a language must be enabled in the caller's own scope.
macro(hipperf_add_benchmarks folder)
  get_property(_hipperf_kernel_language GLOBAL PROPERTY HIPPERF_KERNEL_LANGUAGE)
  foreach(_hipperf_language C CXX ${_hipperf_kernel_language})
    if(NOT CMAKE_${_hipperf_language}_COMPILER_LOADED)
      _hipperf_check_scope(${_hipperf_language} "${CMAKE_CURRENT_FUNCTION}")
      enable_language(${_hipperf_language})
    endif()
  endforeach()
  _hipperf_add_benchmarks(${_hipperf_kernel_language} "${folder}" ${ARGN})
endmacro()

function(_hipperf_check_scope language caller)
  if(caller)
    message(FATAL_ERROR "hipperf_add_benchmarks needs the ${language} language, which cannot be "
      "enabled inside a function. Call enable_language(${language}) before ${caller}().")
  endif()
endfunction()

function(_hipperf_add_benchmarks language folder)
  set(label performance_tests)
  if(ARGC EQUAL 3)
    set(label "${ARGV2}")
  elseif(ARGC GREATER 3)
    message(FATAL_ERROR "hipperf_add_benchmarks takes one folder and, optionally, one label.")
  endif()
  get_property(platform_arguments GLOBAL PROPERTY HIPPERF_HIT_ARGUMENTS)
  set(src "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../src")
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_BINARY_DIR BASE_DIRECTORY "${CMAKE_BINARY_DIR}"
    OUTPUT_VARIABLE place)
  string(MD5 place "${place}")
  set(build_record hipperf_build_${place})
  if(NOT TARGET ${build_record})
    _hipperf_add_build_record(${build_record} hipperfProgramBuild)
    get_property(module_options GLOBAL PROPERTY HIPPERF_MODULE_OPTIONS)
    target_compile_options(${build_record} INTERFACE ${module_options})
  endif()
  hit_add_directory("${folder}"
    LABEL "${label}"
    PLATFORM ${HIPPERF_PLATFORM}
    LANGUAGE ${language}
    LINK hipperf::harness ${build_record}
    PROVIDED_SOURCES "${src}/test_common.cpp" "${src}/timer.cpp"
    SMOKE_ARGS --smoke
    SMOKE_LAUNCHER ${CMAKE_CROSSCOMPILING_EMULATOR}
    ${platform_arguments})
  get_directory_property(programs HIT_PROGRAMS_${label})
  _hipperf_add_modules(${programs})
endfunction()

# Sets `path` to a program's place in the build folder, and `group` and `name` to its two parts.
macro(_hipperf_locate_program program)
  get_target_property(path ${program} HIT_OUTPUT)
  cmake_path(RELATIVE_PATH path BASE_DIRECTORY "${PROJECT_BINARY_DIR}")
  cmake_path(GET path PARENT_PATH group)
  cmake_path(GET path FILENAME name)
endmacro()

function(_hipperf_add_modules)
  # This saves a build that the hipperf command never runs the second link of each program.
  if(HIPPERF_WITHOUT_MODULES)
    return()
  endif()
  # A relative path needs no quoting. Ninja links in the first of these folders, and Make in the other.
  set(script CMakeFiles/hipperf-link-program)
  set(exports "main; hipperfProcessState;")
  if(HIPPERF_WHEEL)
    # The executable is only a launcher there, so its module must see the calls to the driver.
    string(APPEND exports " ioctl;")
  endif()
  foreach(folder "${CMAKE_BINARY_DIR}" "${CMAKE_CURRENT_BINARY_DIR}")
    file(COPY_FILE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/link-program" "${folder}/${script}"
      ONLY_IF_DIFFERENT)
    file(WRITE "${folder}/${script}.exports" "{ global: ${exports} local: *; };\n")
  endforeach()
  foreach(program IN LISTS ARGN)
    set_target_properties(${program} PROPERTIES RULE_LAUNCH_LINK "sh ${script}"
      ADDITIONAL_CLEAN_FILES "$<TARGET_FILE:${program}>.so")
    target_link_options(${program} PRIVATE "$<HOST_LINK:LINKER:--build-id>")
  endforeach()
endfunction()
