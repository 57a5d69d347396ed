# A libFuzzer program for each parser: fuzz-table, fuzz-results, fuzz-loops and fuzz-proofs.
foreach(name table results loops proofs)
  if(ASSAY_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${name}.cpp)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz-${name} OBJECT EXCLUDE_FROM_ALL ${name}.cpp) # For editors.
  endif()
  target_link_libraries(fuzz-${name} PRIVATE assay_prove assay_table)
  target_precompile_headers(fuzz-${name} REUSE_FROM assay_base)
endforeach()
