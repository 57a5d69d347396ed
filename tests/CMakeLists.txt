find_package(GTest REQUIRED)
find_path(RAPIDCHECK_INCLUDE_DIR rapidcheck.h)
find_library(RAPIDCHECK_LIBRARY rapidcheck)
include(GoogleTest)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
if(NOT RAPIDCHECK_LIBRARY)
  message(WARNING "RapidCheck is not installed, so the property tests are left out")
  list(FILTER unit_sources EXCLUDE REGEX "_property_test\\.cpp$")
endif()

add_executable(assay-unit-tests ${unit_sources})
target_link_libraries(assay-unit-tests PRIVATE assay_runner assay_compare assay_prove GTest::gmock GTest::gtest_main)
target_compile_options(assay-unit-tests PRIVATE -O0)
if(RAPIDCHECK_LIBRARY)
  target_include_directories(assay-unit-tests SYSTEM PRIVATE "${RAPIDCHECK_INCLUDE_DIR}")
  target_link_libraries(assay-unit-tests PRIVATE "${RAPIDCHECK_LIBRARY}")
endif()
compile_as_one(assay-unit-tests)
write_lint_flags(core.flags assay-unit-tests)
gtest_discover_tests(assay-unit-tests DISCOVERY_TIMEOUT 60 PROPERTIES LABELS unit ENVIRONMENT RC_PARAMS=seed=1)

add_subdirectory(fuzz)
if(NOT ASSAY_SANITIZE)
  include(sanitized.cmake)
endif()

# One test a file, since the tests of a file share their runs. `pytest` is looked up as ctest runs.
# Those that take longest run only on request: ./assay ctest -C suites -L long
set(long_e2e cache fuzz speedups suites toolchains wrappers)
file(GLOB e2e_files CONFIGURE_DEPENDS e2e/test_*.py)
foreach(file IN LISTS e2e_files)
  get_filename_component(name "${file}" NAME_WE)
  string(REGEX REPLACE "^test_" "" name "${name}")
  set(label e2e)
  set(only_in "")
  if(name IN_LIST long_e2e)
    set(label long)
    set(only_in CONFIGURATIONS suites)
  endif()
  add_test(NAME e2e.${name} ${only_in} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/tool" pytest -q "${file}")
  set_tests_properties(e2e.${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 1200
                                              ENVIRONMENT "ASSAY_BINARY=$<TARGET_FILE:assay>")
endforeach()

# In one process, which imports PyTorch once.
add_test(NAME python COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/python/run")
set_tests_properties(python PROPERTIES LABELS python TIMEOUT 1200 ENVIRONMENT "ASSAY_BINARY=$<TARGET_FILE:assay>")

# Each builds the project anew or needs another PyTorch, so only on request: ./assay ctest -C suites -L pip
file(GLOB slow_files CONFIGURE_DEPENDS slow/test_*.py)
foreach(file IN LISTS slow_files)
  get_filename_component(name "${file}" NAME_WE)
  string(REGEX REPLACE "^test_" "" name "${name}")
  add_test(NAME slow.${name} CONFIGURATIONS suites COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/tool" pytest -q "${file}")
  set_tests_properties(slow.${name} PROPERTIES LABELS ${name} SKIP_RETURN_CODE 77 TIMEOUT 14400
                                               ENVIRONMENT "ASSAY_BINARY=$<TARGET_FILE:assay>")
endforeach()

# Too long for every run, so only on request: ./assay ctest -C suites -L opinfo
function(add_whole_run name label)
  add_test(NAME suite.${name} CONFIGURATIONS suites COMMAND assay run ${ARGN} --coverage --out
                                                            "${PROJECT_SOURCE_DIR}/generated/${name}")
  set_tests_properties(suite.${name} PROPERTIES LABELS ${label} RUN_SERIAL ON TIMEOUT 14400)
endfunction()
foreach(dtype float32 int64 bool bfloat16)
  add_whole_run(opinfo-${dtype} opinfo --suite opinfo --dtype ${dtype})
endforeach()
add_whole_run(cases soundness)
add_test(NAME suite.soundness CONFIGURATIONS suites
         COMMAND sh -c [["$ASSAY_TORCH_PYTHON" "$@"]] sh "${CMAKE_CURRENT_SOURCE_DIR}/planted_faults.py"
                 "${PROJECT_SOURCE_DIR}/generated/cases" $<TARGET_FILE:assay-prove> 600)
set_tests_properties(suite.soundness PROPERTIES LABELS soundness DEPENDS suite.cases TIMEOUT 14400)
add_whole_run(models models --suite models)
add_test(NAME e2e.long CONFIGURATIONS suites COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/tool" pytest -q
                                                     "${CMAKE_CURRENT_SOURCE_DIR}/e2e/long")
set_tests_properties(e2e.long PROPERTIES LABELS long SKIP_RETURN_CODE 77 TIMEOUT 3600
                                         ENVIRONMENT "ASSAY_BINARY=$<TARGET_FILE:assay>")

foreach(check clang-format clang-tidy ruff-check ruff-format mypy shellcheck order)
  set(only_in "")
  if(check MATCHES "^(clang-tidy|mypy)$")
    set(only_in CONFIGURATIONS ci suites) # Slow, and of use only to contributors: .ci/run has them.
  endif()
  add_test(NAME lint.${check} ${only_in} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/lint" ${check})
  set_tests_properties(lint.${check} PROPERTIES LABELS lint SKIP_RETURN_CODE 77 TIMEOUT 1200
                                                ENVIRONMENT "ASSAY_BUILD=${PROJECT_BINARY_DIR}")
endforeach()

set_tests_properties(lint.clang-tidy PROPERTIES COST 1000) # The longest, so it starts first.

add_test(NAME lint.tables COMMAND assay lint)
set_tests_properties(lint.tables PROPERTIES LABELS lint)
