# What `cpack` makes of the installation: a tar.gz and a deb, named after the platform.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_NAME hipperf-${HIPPERF_PLATFORM})
set(CPACK_PACKAGE_FILE_NAME ${CPACK_PACKAGE_NAME}-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "The programs for the ${HIPPERF_PLATFORM} platform, and the harness \
with which to write more.")
set(CPACK_PACKAGE_CONTACT Unspecified CACHE STRING "The maintainer that a deb names")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/OpenPermissions.cmake")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# Only find_package(hipperf) needs these.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libfmt-dev, libhwloc-dev, python3 (>= 3.10)")
# The platforms' packages hold the same paths, so installing one removes the other.
set(others hipperf-amd hipperf-host hipperf-nvidia)
list(REMOVE_ITEM others ${CPACK_PACKAGE_NAME})
list(JOIN others ", " CPACK_DEBIAN_PACKAGE_CONFLICTS)
set(CPACK_DEBIAN_PACKAGE_REPLACES "${CPACK_DEBIAN_PACKAGE_CONFLICTS}")

include(CPack)
# `make package_source` would pack the build folders too; `git archive` does that job.
file(REMOVE "${CPACK_SOURCE_OUTPUT_CONFIG_FILE}")
