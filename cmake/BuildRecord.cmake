# Records how a folder's code is compiled, for src/machine/build.cpp.

# Adds the object library `target`, which defines the array `symbol`. The library is compiled like
# the folder's other targets, so the compiler itself says whether it optimizes.
function(_hipperf_add_build_record target symbol)
  add_library(${target} OBJECT)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  if(HIPPERF_PLATFORM STREQUAL "amd")
    # hipcc would otherwise compile the file a second time, for the device.
    set_target_properties(${target} PROPERTIES COMPILE_FLAGS -xc++)
  endif()
  # The flags that count are those that are set at the end of the folder's CMakeLists.txt.
  cmake_language(EVAL CODE
    "cmake_language(DEFER CALL _hipperf_write_build_record ${target} ${symbol})")
endfunction()

# Writes every byte as an escape, so that neither CMake nor C++ can take a user's text for syntax.
function(_hipperf_string_literal result text)
  string(STRIP "${text}" text)
  string(HEX "${text}" digits)
  string(REGEX REPLACE ".." "\\\\x\\0" escapes "${digits}")
  set(${result} "\"${escapes}\"" PARENT_SCOPE)
endfunction()

# Returns the part of the source that depends on the build type.
function(_hipperf_describe_build result type)
  string(TOUPPER "${type}" suffix)
  set(compiler "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
  set(flags "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${suffix}}")
  set(cuda_flags "")
  set(optimized OPTIMIZED)
  get_property(kernel_language GLOBAL PROPERTY HIPPERF_KERNEL_LANGUAGE)
  if(kernel_language STREQUAL "CUDA")
    string(APPEND compiler ", ${CMAKE_CUDA_COMPILER_ID} ${CMAKE_CUDA_COMPILER_VERSION}")
    set(cuda_flags "${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_${suffix}}")
    if(" ${cuda_flags} " MATCHES " (-G|--device-debug) ")
      set(optimized nullptr)
    endif()
  endif()
  foreach(text type compiler flags cuda_flags)
    _hipperf_string_literal(${text} "${${text}}")
  endforeach()
  set(${result} "${type},\n${compiler},\n${flags},\n${cuda_flags},\n${optimized}" PARENT_SCOPE)
endfunction()

function(_hipperf_write_build_record target symbol)
  get_property(has_many_types GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(has_many_types)
    set(fields "")
    foreach(type IN LISTS CMAKE_CONFIGURATION_TYPES)
      _hipperf_describe_build(description "${type}")
      string(APPEND fields "$<$<CONFIG:${type}>:${description}>")
    endforeach()
  else()
    _hipperf_describe_build(fields "${CMAKE_BUILD_TYPE}")
  endif()
  # The last field holds what add_compile_options() gave, which is known only after configuring.
  set(source "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}-$<CONFIG>.cpp")
  file(GENERATE OUTPUT "${source}" CONTENT "\
#ifdef __OPTIMIZE__
#define OPTIMIZED \"yes\"
#else
#define OPTIMIZED nullptr
#endif
extern const char* const ${symbol}[] = {
${fields},
R\"hipperf_options($<JOIN:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>, >)hipperf_options\"};
" CONDITION "$<COMPILE_LANGUAGE:CXX>" TARGET ${target})
  target_sources(${target} PRIVATE "${source}")
endfunction()
