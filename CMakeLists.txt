cmake_minimum_required(VERSION 3.22)
project(assay VERSION 0.1.0 LANGUAGES CXX)

option(ASSAY_BUILD_CORE "Build the assay command, which needs no Python" ON)
option(ASSAY_BUILD_HOST "Build the host that embeds Python_EXECUTABLE" ON)
option(BUILD_TESTING "Build the tests and register each case with CTest" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
if(NOT CMAKE_BUILD_TYPE)
  # Users wait for this build, and -O1 takes far less time than -O2.
  add_compile_options(-O1)
endif()
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
include_directories("${PROJECT_SOURCE_DIR}")
find_package(OpenMP REQUIRED)

if(ASSAY_BUILD_HOST)
  include(cmake/host.cmake)
endif()

if(ASSAY_BUILD_CORE)
  include(cmake/dependencies.cmake)
  include(cmake/library.cmake)

  # In the order of the pipeline: a folder uses only those that it names.
  assay_library(harness/base)
  set_source_files_properties(harness/base/places.cpp PROPERTIES COMPILE_DEFINITIONS
                              ASSAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  assay_library(harness/model USES base)
  assay_library(harness/check USES model)
  assay_library(harness/table USES model)
  assay_library(harness/compare)
  assay_library(harness/toolchain USES model)
  assay_library(harness/compile USES toolchain)
  assay_library(harness/collect USES model)
  assay_library(harness/run USES check table compile collect)
  # Each foreign toolchain builds the driver for itself, as a run starts. This is for editors and linters.
  add_executable(assay-driver EXCLUDE_FROM_ALL harness/driver/main.cpp)
  add_subdirectory(reports)
  add_subdirectory(runner)

  if(BUILD_TESTING)
    enable_testing()
    include(cmake/add_cases.cmake)
    assay_add_cases(cases CASES "${PROJECT_SOURCE_DIR}/cases" OUT "${PROJECT_SOURCE_DIR}/generated")
    add_subdirectory(tests)
    add_subdirectory(bench)
  endif()
endif()
