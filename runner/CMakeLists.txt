file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(assay_runner STATIC ${sources})
target_link_libraries(assay_runner PUBLIC assay_hunt assay_reports)
target_precompile_headers(assay_runner REUSE_FROM assay_base)

file(GLOB command_line CONFIGURE_DEPENDS cli/*.cpp)
add_executable(assay main.cpp ${command_line})
target_link_libraries(assay PRIVATE assay_runner)
# CLI11 is slow to compile, and runs for a millisecond.
target_precompile_headers(assay PRIVATE <CLI/CLI.hpp>)
target_compile_options(assay PRIVATE -O0)

find_package(GTest)
if(GTest_FOUND)
  add_executable(assay-ctest ctest/main.cpp ctest/handover.cpp ctest/selected.cpp)
  target_link_libraries(assay-ctest PRIVATE assay_runner GTest::gtest)
endif()
