# What find_package(assay) reads. It gives assay_add_cases().

get_filename_component(assay_bridge "${CMAKE_CURRENT_LIST_DIR}/../../../bin/assay-ctest" ABSOLUTE)
if(NOT EXISTS "${assay_bridge}")
  set(assay_FOUND FALSE)
  set(assay_NOT_FOUND_MESSAGE "${assay_bridge} is missing. Install GoogleTest, and then assay again.")
elseif(NOT TARGET assay-ctest)
  add_executable(assay-ctest IMPORTED GLOBAL)
  set_target_properties(assay-ctest PROPERTIES IMPORTED_LOCATION "${assay_bridge}")
  include("${CMAKE_CURRENT_LIST_DIR}/add_cases.cmake")
endif()
unset(assay_bridge)
