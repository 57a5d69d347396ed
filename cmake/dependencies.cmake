# Finds the libraries, and gathers them in the target assay_dependencies.

include("${CMAKE_CURRENT_LIST_DIR}/reachable.cmake")

set(vendor "${PROJECT_SOURCE_DIR}/vendor")
if(ASSAY_FETCH_LIBRARIES AND NOT EXISTS "${vendor}/CONTENTS")
  set(vendor "${PROJECT_BINARY_DIR}/vendor")
  foreach(header fmt/format.h re2/re2.h nlohmann/json.hpp CLI/CLI.hpp toml++/toml.h xxhash.h z3++.h gtest/gtest.h)
    unset(found)
    find_path(found "${header}" NO_CACHE)
    if(NOT found AND NOT EXISTS "${vendor}/CONTENTS")
      execute_process(COMMAND bash "${PROJECT_SOURCE_DIR}/runner/setup/libraries.sh" "${vendor}"
                      RESULT_VARIABLE failed)
      if(failed)
        message(FATAL_ERROR "${header} is missing, and could not be fetched. On Debian or Ubuntu, install "
                "libfmt-dev libre2-dev nlohmann-json3-dev libcli11-dev libtomlplusplus-dev libxxhash-dev "
                "libz3-dev libgtest-dev")
      endif()
    endif()
  endforeach()
endif()

# `./assay vendor` leaves a prefix for each library. They are searched last, so they only fill gaps.
file(GLOB vendored "${vendor}/*/include")
list(TRANSFORM vendored REPLACE "/include$" "")
list(APPEND CMAKE_SYSTEM_PREFIX_PATH ${vendored})
if(vendored AND NOT CMAKE_LIBRARY_ARCHITECTURE)
  set(CMAKE_LIBRARY_ARCHITECTURE "${CMAKE_SYSTEM_PROCESSOR}-linux-gnu") # Where Debian's packages keep libraries.
endif()
# A system may have GoogleTest and lack GoogleMock, and the two must be of one version.
find_path(GMOCK_INCLUDE_DIR gmock/gmock.h)
if(GMOCK_INCLUDE_DIR STREQUAL "${vendor}/gtest/include")
  list(PREPEND CMAKE_PREFIX_PATH "${vendor}/gtest")
endif()

find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

find_package(re2 QUIET)
if(NOT TARGET re2::re2)
  # Debian's re2 comes without a CMake package.
  find_path(RE2_INCLUDE_DIR re2/re2.h REQUIRED)
  find_library(RE2_LIBRARY re2 REQUIRED)
  add_library(re2::re2 UNKNOWN IMPORTED)
  set_target_properties(re2::re2 PROPERTIES IMPORTED_LOCATION "${RE2_LIBRARY}"
                                            INTERFACE_INCLUDE_DIRECTORIES "${RE2_INCLUDE_DIR}")
endif()

# Only the prover links Z3, which takes longer to load than the command takes to start.
find_path(Z3_INCLUDE_DIR z3++.h HINTS ENV ASSAY_Z3 PATH_SUFFIXES include REQUIRED)
find_library(Z3_LIBRARY z3 HINTS "${Z3_INCLUDE_DIR}/../lib" REQUIRED)
add_library(assay_z3 UNKNOWN IMPORTED)
set_target_properties(assay_z3 PROPERTIES IMPORTED_LOCATION "${Z3_LIBRARY}"
                                          INTERFACE_INCLUDE_DIRECTORIES "${Z3_INCLUDE_DIR}")

add_library(assay_dependencies INTERFACE)
target_link_libraries(assay_dependencies INTERFACE fmt::fmt nlohmann_json::nlohmann_json re2::re2
                                                   OpenMP::OpenMP_CXX)
target_include_directories(assay_dependencies SYSTEM INTERFACE "${CLI11_INCLUDE_DIR}" "${TOML_INCLUDE_DIR}"
                                                               "${XXHASH_INCLUDE_DIR}")
target_compile_definitions(assay_dependencies INTERFACE ASSAY_VERSION="${PROJECT_VERSION}")
