# assay_add_cases(NAME CASES path... [EXPECTATIONS table...] [OUT folder])
# Registers each case as the ctest test test_CASE_dynamic_shapes_DEVICE.
function(assay_add_cases name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" OUT "CASES;EXPECTATIONS")
  set(suite "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  if(NOT arg_OUT)
    set(arg_OUT "${suite}/generated")
  endif()
  file(WRITE "${suite}/suite.json" "{\"cases\": \"${arg_CASES}\", \"expectations\": \"${arg_EXPECTATIONS}\", "
                                   "\"out\": \"${arg_OUT}\", \"build\": \"${CMAKE_BINARY_DIR}\"}\n")
  file(GENERATE OUTPUT "${suite}/include.cmake" CONTENT
       "set(assay_bridge [==[$<TARGET_FILE:assay-ctest>]==])
set(assay_suite [==[${suite}]==])
include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../runner/ctest/discover.cmake]==])\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${suite}/include.cmake")
endfunction()
