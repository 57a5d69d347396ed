# The tests that need a second build, with ASSAY_SANITIZE: every unit test, and the fuzzers. That build takes
# minutes, so `./assay ctest` leaves them out. .ci/run has the label `sanitized-brief`, which draws and fuzzes less than
# `sanitized-full`.

get_filename_component(compilers "${CMAKE_CXX_COMPILER}" DIRECTORY)
find_program(ASSAY_CLANG clang++ PATHS "${compilers}" NO_DEFAULT_PATH)
set(compiler "${CMAKE_CXX_COMPILER}")
set(fuzzers "")
if(ASSAY_CLANG)
  execute_process(COMMAND "${ASSAY_CLANG}" -dumpversion OUTPUT_VARIABLE version OUTPUT_STRIP_TRAILING_WHITESPACE)
  # An older one cannot compile the standard library's ranges.
  if(version VERSION_GREATER_EQUAL 16)
    set(compiler "${ASSAY_CLANG}")
    set(fuzzers table results loops proofs)
  endif()
endif()
if(NOT fuzzers)
  message(WARNING "There is no clang++ 16 or later in ${compilers}, so the fuzzers are left out")
endif()

set(build "${PROJECT_BINARY_DIR}/sanitized")
string(REPLACE ";" ":" prefixes "${CMAKE_PREFIX_PATH}")

list(TRANSFORM fuzzers PREPEND "--build-target;fuzz-" OUTPUT_VARIABLE fuzz_targets)
add_test(NAME sanitized.build CONFIGURATIONS ci suites
         COMMAND "${CMAKE_CTEST_COMMAND}" --build-and-test "${PROJECT_SOURCE_DIR}" "${build}" --build-noclean
                 --build-generator "${CMAKE_GENERATOR}" --build-makeprogram "${CMAKE_MAKE_PROGRAM}"
                 --build-target assay-unit-tests ${fuzz_targets}
                 --build-options "-DCMAKE_CXX_COMPILER=${compiler}" -DASSAY_SANITIZE=ON -DASSAY_BUILD_HOST=OFF
                 "-DZ3_INCLUDE_DIR=${Z3_INCLUDE_DIR}" "-DZ3_LIBRARY=${Z3_LIBRARY}")
set_tests_properties(sanitized.build PROPERTIES FIXTURES_SETUP sanitized TIMEOUT 3600
                     ENVIRONMENT "CMAKE_PREFIX_PATH=${prefixes};CMAKE_BUILD_PARALLEL_LEVEL=1")

set(seeds_of_table "${PROJECT_SOURCE_DIR}/expectations")
set(seeds_of_results "${CMAKE_CURRENT_SOURCE_DIR}/data/results")
set(seeds_of_loops "${CMAKE_CURRENT_SOURCE_DIR}/data/check")
set(seeds_of_proofs "${CMAKE_CURRENT_SOURCE_DIR}/data/proofs/seeds")

# add_sanitized_tests(LABEL DRAWS_PER_PROPERTY RUNS_PER_FUZZER CONFIGURATION...)
function(add_sanitized_tests label draws runs)
  add_test(NAME ${label}.unit CONFIGURATIONS ${ARGN} COMMAND "${build}/bin/assay-unit-tests")
  set(tests ${label}.unit)
  foreach(name IN LISTS fuzzers)
    add_test(NAME ${label}.fuzz-${name} CONFIGURATIONS ${ARGN}
             COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/fuzz/run" "${build}/bin/fuzz-${name}" ${runs} "${seeds_of_${name}}")
    list(APPEND tests ${label}.fuzz-${name})
  endforeach()
  # LLVM's OpenMP runtime leaks when it reads the topology of an Intel CPU. `flat` reads none, and hides no leak of ours.
  set_tests_properties(${tests} PROPERTIES FIXTURES_REQUIRED sanitized LABELS ${label} TIMEOUT 3600
                       ENVIRONMENT "RC_PARAMS=seed=1 max_success=${draws};KMP_TOPOLOGY_METHOD=flat")
endfunction()
add_sanitized_tests(sanitized-brief 10 500 ci suites)
add_sanitized_tests(sanitized-full 100 20000 suites)
