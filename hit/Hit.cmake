# Builds and tests a tree of sources from its HIT directives (docs/hit.md).
#
#   hit_add_directory(<folder>
#     LABEL <label>                  first part of every output path and test name
#     PLATFORM <amd|nvidia|host>
#     LANGUAGE <CXX|CUDA>            what the sources are compiled as, apart from .c files
#     [LINK <target>...]             linked into every executable
#     [PROVIDED_SOURCES <file>...]   sources that those targets already hold
#     [PROVIDED_OPTIONS <word>...]   what takes the place of such a source in a %hc command
#     [SOURCE_FILTER <function>]     function(<variable>) may replace the path in the variable
#     [TEST_ARGS <word>...]          appended to every test's arguments
#     [SMOKE_ARGS <word>...]         gives each test a twin with these arguments, labelled smoke
#     [SMOKE_LAUNCHER <word>...]     the command that starts those twins
#     [HIP_COMPILER <word>...] [HIP_PATH <folder>] [ROCM_PATH <folder>])
#
# The targets `perf` and `build_perf` build every tree added so. The directory property
# HIT_PROGRAMS_<label> lists the executable targets, and HIT_OUTPUT is the path of each.
include_guard(GLOBAL)

function(hit_add_directory folder)
  cmake_parse_arguments(PARSE_ARGV 1 HIT ""
    "LABEL;PLATFORM;LANGUAGE;SOURCE_FILTER;HIP_PATH;ROCM_PATH"
    "LINK;PROVIDED_SOURCES;PROVIDED_OPTIONS;TEST_ARGS;SMOKE_ARGS;SMOKE_LAUNCHER;HIP_COMPILER")
  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  cmake_path(ABSOLUTE_PATH folder)
  # Each list goes as one argument. Expanding it here would split or join words with ; or [ in them.
  execute_process(
    COMMAND "${Python3_EXECUTABLE}" -B -m hit cmake "${folder}"
      "--build=${CMAKE_CURRENT_BINARY_DIR}" "--label=${HIT_LABEL}" "--platform=${HIT_PLATFORM}"
      "--cc=${CMAKE_C_COMPILER}" "--cxx=${CMAKE_CXX_COMPILER}"
      "--hip-path=${HIT_HIP_PATH}" "--rocm-path=${HIT_ROCM_PATH}"
      "--hc=${HIT_HIP_COMPILER}" "--provided-sources=${HIT_PROVIDED_SOURCES}"
      "--test-args=${HIT_TEST_ARGS}"
      "--smoke-args=${HIT_SMOKE_ARGS}" "--smoke-launcher=${HIT_SMOKE_LAUNCHER}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/.."
    RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "The HIT directives in ${folder} cannot be used; the cause is above.")
  endif()

  if(NOT TARGET perf)
    add_custom_target(perf ALL)
    add_custom_target(build_perf)
    add_dependencies(build_perf perf)
  endif()
  set(generated "${CMAKE_CURRENT_BINARY_DIR}/hit/${HIT_LABEL}")
  include("${generated}/targets.cmake")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${generated}/tests.cmake")
endfunction()

# The generated file calls the functions below, which see the HIT_ arguments above.

function(_hit_executable name output options link_options)
  cmake_path(GET output PARENT_PATH output_folder)
  cmake_path(GET output FILENAME output_name)
  add_executable(${name})
  # The generator expression keeps a multi-config generator from adding a subfolder.
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "$<1:${output_folder}>" OUTPUT_NAME "${output_name}"
    HIT_OUTPUT "${output}")
  set_property(DIRECTORY APPEND PROPERTY HIT_PROGRAMS_${HIT_LABEL} ${name})
  target_compile_options(${name} PRIVATE "${options}")
  # Passed as libraries, the link options come after the objects, as a static library must.
  target_link_libraries(${name} PRIVATE ${HIT_LINK} ${link_options})
  add_dependencies(perf ${name})
endfunction()

function(_hit_object name options)
  add_library(${name} OBJECT)
  target_compile_options(${name} PRIVATE "${options}")
  target_link_libraries(${name} PRIVATE ${HIT_LINK})
endfunction()

function(_hit_use_object name object)
  target_sources(${name} PRIVATE "$<TARGET_OBJECTS:${object}>")
endfunction()

function(_hit_source name source source_folder has_kernels)
  if(NOT source MATCHES "\\.c$" AND NOT has_kernels)
    set_source_files_properties("${source}" PROPERTIES LANGUAGE CXX)
  elseif(NOT source MATCHES "\\.c$")
    if(HIT_SOURCE_FILTER)
      cmake_language(CALL ${HIT_SOURCE_FILTER} source)
    endif()
    set_source_files_properties("${source}" PROPERTIES LANGUAGE ${HIT_LANGUAGE})
  endif()
  # A link or a filtered copy must still find the headers beside the real source.
  cmake_path(GET source PARENT_PATH compiled_folder)
  if(NOT compiled_folder STREQUAL source_folder)
    set_source_files_properties("${source}" PROPERTIES INCLUDE_DIRECTORIES "${source_folder}")
  endif()
  target_sources(${name} PRIVATE "${source}")
endfunction()

function(_hit_command name script source names_provided_source)
  set(inputs "${script}" "${source}")
  set(arguments "")
  if(names_provided_source)
    set(arguments "${HIT_PROVIDED_OPTIONS}")
    # The command runs again when a library among the options changes.
    string(REGEX MATCHALL "\\$<TARGET_FILE:[^>]+>" libraries "${HIT_PROVIDED_OPTIONS}")
    list(APPEND inputs ${libraries})
  endif()
  foreach(needed IN LISTS ARGN)
    get_target_property(stamp ${needed} HIT_STAMP)
    if(stamp)
      list(APPEND inputs "${stamp}")
    else()
      list(APPEND inputs ${needed})
    endif()
  endforeach()
  add_custom_command(OUTPUT "${script}.done"
    COMMAND sh "${script}" ${arguments}
    COMMAND "${CMAKE_COMMAND}" -E touch "${script}.done"
    DEPENDS ${inputs} COMMENT "Building ${name}" VERBATIM)
  add_custom_target(${name} DEPENDS "${script}.done")
  set_target_properties(${name} PROPERTIES HIT_STAMP "${script}.done")
  if(HIT_LINK)
    add_dependencies(${name} ${HIT_LINK})
  endif()
  add_dependencies(perf ${name})
endfunction()

function(_hit_depend name needed)
  add_dependencies(${name} ${needed})
  get_target_property(stamp ${needed} HIT_STAMP)
  if(stamp)
    set_property(TARGET ${name} APPEND PROPERTY LINK_DEPENDS "${stamp}")
  endif()
endfunction()

function(_hit_short_name name short_name)
  if(NOT TARGET ${short_name})
    add_custom_target(${short_name})
    set_target_properties(${short_name} PROPERTIES HIT_SHORT_NAME TRUE)
  endif()
  get_target_property(ours ${short_name} HIT_SHORT_NAME)
  if(ours)
    add_dependencies(${short_name} ${name})
  endif()
endfunction()

function(_hit_watch path)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
endfunction()
