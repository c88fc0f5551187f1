# The nvidia and host platforms have only some of ROCm's <hip/...> headers. If ROCm is installed
# where the compiler looks, as Debian's is, a program that includes another one would get ROCm's,
# and then hundreds of errors where its types clash with ours. So for each header of ROCm's, this
# writes one with a clear error. Their folder, HIPPERF_MISSING_HEADERS, is searched after the
# platform's own headers and before the system's.
set(HIPPERF_MISSING_HEADERS "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/hipperf-missing-headers")

function(_hipperf_write_missing_headers)
  file(MAKE_DIRECTORY "${HIPPERF_MISSING_HEADERS}")
  foreach(folder IN LISTS CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
    file(GLOB_RECURSE headers FOLLOW_SYMLINKS RELATIVE "${folder}" "${folder}/hip/*")
    foreach(header IN LISTS headers)
      set(own "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../${HIPPERF_PLATFORM}/include/${header}")
      if(EXISTS "${own}")
        file(REMOVE "${HIPPERF_MISSING_HEADERS}/${header}")
      else()
        file(CONFIGURE OUTPUT "${HIPPERF_MISSING_HEADERS}/${header}" @ONLY CONTENT
          "#error \"hipperf's @HIPPERF_PLATFORM@ platform has no <@header@>. Add \
EXCLUDE_HIP_PLATFORM @HIPPERF_PLATFORM@ to the program's BUILD line, or do without the header.\"\n")
      endif()
    endforeach()
  endforeach()
endfunction()
_hipperf_write_missing_headers()
