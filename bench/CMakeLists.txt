# Each benchmark is built on request: cmake --build DIR --target bench-NAME
file(GLOB benchmarks CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS benchmarks)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(bench-${name} EXCLUDE_FROM_ALL "${source}")
  target_link_libraries(bench-${name} PRIVATE assay_runner)
endforeach()
target_link_libraries(bench-proofs PRIVATE assay_prove)
