# The tests that need a second build, with ASSAY_SANITIZE. `-C suites -L sanitized$` covers the folders that parse
# what users write; `-C suites -L sanitized-all` covers the rest, and fuzzes for longer.

get_filename_component(compilers "${CMAKE_CXX_COMPILER}" DIRECTORY)
find_program(ASSAY_CLANG clang++ PATHS "${compilers}" NO_DEFAULT_PATH)
set(compiler "${CMAKE_CXX_COMPILER}")
set(fuzzers "")
if(ASSAY_CLANG)
  execute_process(COMMAND "${ASSAY_CLANG}" -dumpversion OUTPUT_VARIABLE version OUTPUT_STRIP_TRAILING_WHITESPACE)
  # An older one cannot compile the standard library's ranges.
  if(version VERSION_GREATER_EQUAL 16)
    set(compiler "${ASSAY_CLANG}")
    set(fuzzers table results loops)
  endif()
endif()
if(NOT fuzzers)
  message(WARNING "There is no clang++ 16 or later in ${compilers}, so the fuzzers are left out")
endif()

set(build "${PROJECT_BINARY_DIR}/sanitized")
string(REPLACE ";" ":" prefixes "${CMAKE_PREFIX_PATH}")

# Adds a fixture that builds the targets which follow.
function(add_sanitized_build name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "TARGETS;CONFIGURATIONS")
  list(TRANSFORM arg_TARGETS PREPEND "--build-target;")
  add_test(NAME ${name}.build CONFIGURATIONS ${arg_CONFIGURATIONS}
           COMMAND "${CMAKE_CTEST_COMMAND}" --build-and-test "${PROJECT_SOURCE_DIR}" "${build}" --build-noclean
                   --build-generator "${CMAKE_GENERATOR}" --build-makeprogram "${CMAKE_MAKE_PROGRAM}" ${arg_TARGETS}
                   --build-options "-DCMAKE_CXX_COMPILER=${compiler}" -DASSAY_SANITIZE=ON -DASSAY_BUILD_HOST=OFF)
  set_tests_properties(${name}.build PROPERTIES FIXTURES_SETUP ${name} RESOURCE_LOCK sanitized-build PROCESSORS 2
                       TIMEOUT 3600 ENVIRONMENT "CMAKE_PREFIX_PATH=${prefixes};CMAKE_BUILD_PARALLEL_LEVEL=2")
endfunction()

# add_sanitized_test(FIXTURE NAME arguments of add_test...)
function(add_sanitized_test fixture name)
  add_test(NAME ${fixture}.${name} ${ARGN})
  set_tests_properties(${fixture}.${name} PROPERTIES FIXTURES_REQUIRED ${fixture} LABELS ${fixture} TIMEOUT 3600
                                                     ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

list(TRANSFORM fuzzers PREPEND fuzz- OUTPUT_VARIABLE fuzz_targets)
add_sanitized_build(sanitized TARGETS assay-parser-tests ${fuzz_targets} CONFIGURATIONS suites)
add_sanitized_build(sanitized-all TARGETS assay-unit-tests ${fuzz_targets} CONFIGURATIONS suites)
add_sanitized_test(sanitized unit CONFIGURATIONS suites COMMAND "${build}/bin/assay-parser-tests")
add_sanitized_test(sanitized-all unit CONFIGURATIONS suites COMMAND "${build}/bin/assay-unit-tests")

set(seeds_of_table "${PROJECT_SOURCE_DIR}/expectations")
set(seeds_of_results "${CMAKE_CURRENT_SOURCE_DIR}/data/results")
set(seeds_of_loops "${CMAKE_CURRENT_SOURCE_DIR}/data/check")
foreach(name IN LISTS fuzzers)
  set(fuzz COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/fuzz/run" "${build}/bin/fuzz-${name}")
  add_sanitized_test(sanitized fuzz-${name} CONFIGURATIONS suites ${fuzz} 500 "${seeds_of_${name}}")
  add_sanitized_test(sanitized-all fuzz-${name} CONFIGURATIONS suites ${fuzz} 20000 "${seeds_of_${name}}")
endforeach()
