# One executable for all unit tests. They need the host platform's runtime, and no GPU.
find_package(GTest REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS "*.cpp")
add_executable(unit_tests ${test_sources})
target_include_directories(unit_tests PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(unit_tests PRIVATE hipperf::harness hipperf_core GTest::gtest_main)
# Optimizing them would take far longer than running them.
target_compile_options(unit_tests PRIVATE -O0)

add_library(mock_nvml MODULE mocks/nvml.cpp)
add_dependencies(unit_tests mock_nvml)
target_compile_definitions(unit_tests PRIVATE MOCK_NVML="$<TARGET_FILE:mock_nvml>")

add_test(NAME unit_tests COMMAND unit_tests --gtest_brief=1)
set_tests_properties(unit_tests PROPERTIES LABELS unit TIMEOUT 120)
