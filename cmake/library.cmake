# compile_as_one(TARGET) builds its sources joined into few files. Most of a source's time goes into templates
# that its neighbours use too, so that is much quicker. The names in a folder must not clash.
function(compile_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16 EXPORT_COMPILE_COMMANDS OFF)
  # Never built: it gives editors a command for each source.
  get_target_property(sources ${target} SOURCES)
  add_library(${target}_sources OBJECT EXCLUDE_FROM_ALL ${sources})
  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
    set_property(TARGET ${target}_sources PROPERTY ${property} "$<TARGET_PROPERTY:${target},${property}>")
  endforeach()
endfunction()

# assay_library(FOLDER [USES name...]) makes the library assay_<name> of a folder's sources.
function(assay_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  get_filename_component(name "${folder}" NAME)
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  list(TRANSFORM arg_USES PREPEND assay_)
  add_library(assay_${name} STATIC ${sources})
  target_link_libraries(assay_${name} PUBLIC assay_dependencies ${arg_USES})
  compile_as_one(assay_${name})
  if(name STREQUAL "base")
    target_precompile_headers(assay_base PRIVATE <algorithm> <filesystem> <functional> <map> <set>
                              <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp> <re2/re2.h>)
  else()
    target_precompile_headers(assay_${name} REUSE_FROM assay_base)
  endif()
endfunction()

# write_lint_flags(FILE TARGET) writes into the build folder the flags with which clang-tidy reads a target's code.
# clang-tidy cannot take gcc's commands, and has to be told where the compiler keeps the standard library.
function(write_lint_flags file target)
  set(flags -std=c++20 -nostdinc++ "-iquote${PROJECT_SOURCE_DIR}")
  foreach(folder IN LISTS CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
    if(EXISTS "${folder}/stddef.h")
      # The compiler's own headers fill in for those that clang-tidy comes without, but clang can read neither
      # their SSE intrinsics nor one attribute in omp.h.
      list(APPEND flags "-idirafter${folder}" -U__SSE2__ -DXXH_VECTOR=0 "-D__malloc__(...)=__malloc__")
    else()
      list(APPEND flags "-isystem${folder}")
    endif()
  endforeach()
  list(JOIN flags "'\n'" flags)
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/${file}" CONTENT "'${flags}'
'-idirafter$<JOIN:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,'\n'-idirafter>'
'-D$<JOIN:ASSAY_SOURCE_DIR=\"\";$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>,'\n'-D>'\n")
endfunction()
