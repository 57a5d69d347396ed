# The installation, which can be moved as a whole:
#   bin/           the programs
#   lib/assay/     the Python module assay_native, and the libraries that the programs need, but for the system's
#   share/assay/   what they read as they run, laid out as in a checkout
# A wheel puts the same into its environment's prefix, and the Python package and module into site-packages.

set(prefix "")
if(SKBUILD)
  set(prefix "${SKBUILD_DATA_DIR}/")
endif()
set(share "${prefix}share/assay")

if(ASSAY_BUILD_HOST AND SKBUILD)
  install(TARGETS assay_native DESTINATION .)
elseif(ASSAY_BUILD_HOST)
  install(TARGETS assay-host DESTINATION bin)
  install(TARGETS assay_native DESTINATION lib/assay)
endif()
if(NOT ASSAY_BUILD_CORE)
  return()
endif()

set(programs assay assay-prove)
if(TARGET assay-ctest)
  list(APPEND programs assay-ctest)
endif()
# CMake stops reading a search path at the padding that it puts after Z3's folder, so the others must come first.
set_target_properties(assay-prove PROPERTIES BUILD_RPATH "$<TARGET_FILE_DIR:re2::re2>")
set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/assay")
install(TARGETS ${programs} RUNTIME_DEPENDENCY_SET libraries DESTINATION "${prefix}bin")
# A library in the compiler's own folders, such as a conda environment's fmt, is on no search path of the programs.
install(RUNTIME_DEPENDENCY_SET libraries DESTINATION "${prefix}lib/assay" DIRECTORIES ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES}
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so" POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/")

set(folders cases docs expectations harness/compile/runtime harness/kernel_runner runner/setup runner/starter)
if(NOT SKBUILD)
  list(APPEND folders harness/python)
endif()
foreach(folder IN LISTS folders)
  install(DIRECTORY "${folder}/" DESTINATION "${share}/${folder}" PATTERN __pycache__ EXCLUDE)
endforeach()
foreach(file cmake/add_cases.cmake cmake/assay-config.cmake harness/toolchain/presets.toml
             runner/ctest/discover.cmake)
  get_filename_component(folder "${file}" DIRECTORY)
  install(FILES "${file}" DESTINATION "${share}/${folder}")
endforeach()

include(CMakePackageConfigHelpers)
# A project that asks for 0.1 works with later releases too.
write_basic_package_version_file(assay-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES "${PROJECT_BINARY_DIR}/assay-config-version.cmake" DESTINATION "${share}/cmake")
