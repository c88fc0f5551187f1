# What `cmake --install` copies. The layout is the same under every prefix, so that an installation
# can move, and the hipperf command can find its programs.
include(CMakePackageConfigHelpers)

set(private lib/hipperf)
set(package lib/cmake/hipperf)
set(staging "${PROJECT_BINARY_DIR}/installed")
set(platform platforms/${HIPPERF_PLATFORM})

# Installing into the checkout is refused, because include/ would be copied into itself without end.
install(CODE "file(REAL_PATH [==[${PROJECT_SOURCE_DIR}]==] checkout)")
install(CODE [[
  # In CMake 4.5, file(REAL_PATH) warns about a prefix that does not exist yet.
  get_filename_component(destination "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}" REALPATH)
  if(destination STREQUAL checkout)
    message(FATAL_ERROR "The prefix is hipperf's checkout. Install into another folder.")
  endif()]])

if(HIPPERF_BUILD_PROGRAMS)
  file(MAKE_DIRECTORY "${staging}")
  get_directory_property(programs HIT_PROGRAMS_performance_tests)
  foreach(program IN LISTS programs)
    _hipperf_locate_program(${program})
    install(TARGETS ${program} DESTINATION "${private}/${group}")
    file(CREATE_LINK "../${private}/${path}" "${staging}/${name}" SYMBOLIC)
    install(FILES "${staging}/${name}" DESTINATION bin)
  endforeach()
  # A program looks beside itself for the code that a BUILD_CMD wrote. Its own module is there too.
  install(DIRECTORY "${PROJECT_BINARY_DIR}/performance_tests" DESTINATION ${private}
    FILES_MATCHING PATTERN "*.co" PATTERN "*.so")
endif()

foreach(library core harness kernels runtime)
  set_target_properties(hipperf_${library} PROPERTIES EXPORT_NAME ${library})
  install(TARGETS hipperf_${library} EXPORT hipperf DESTINATION ${private})
endforeach()
install(DIRECTORY include/ DESTINATION include/hipperf)
target_include_directories(hipperf_runtime
  INTERFACE "$<INSTALL_INTERFACE:${private}/${platform}/include>")
target_include_directories(hipperf_core INTERFACE "$<INSTALL_INTERFACE:include/hipperf>")
target_include_directories(hipperf_harness INTERFACE "$<INSTALL_INTERFACE:include/hipperf>")

# The files below find one another by the same relative paths as in the checkout.
install(FILES cmake/Benchmarks.cmake cmake/BuildRecord.cmake cmake/Detect.cmake cmake/link-program
  DESTINATION ${private}/cmake)
install(DIRECTORY hit DESTINATION ${private} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ${platform} platforms/common DESTINATION ${private}/platforms
  PATTERN __pycache__ EXCLUDE PATTERN src EXCLUDE PATTERN targets.cmake EXCLUDE)

configure_file(cmake/hipperf-config.cmake.in "${staging}/hipperf-config.cmake" @ONLY)
write_basic_package_version_file("${staging}/hipperf-config-version.cmake"
  COMPATIBILITY SameMinorVersion)
install(FILES "${staging}/hipperf-config.cmake" "${staging}/hipperf-config-version.cmake"
  DESTINATION ${package})
install(EXPORT hipperf NAMESPACE hipperf:: FILE hipperf-targets.cmake DESTINATION ${package})

install(FILES README.md CHANGELOG.md DESTINATION share/doc/hipperf)
install(DIRECTORY docs DESTINATION share/doc/hipperf PATTERN build EXCLUDE)
