# The fork server, assay-host, embeds one interpreter, and that imports the extension module assay_native. A wheel has
# only the module. Neither uses a library but pybind11 and OpenMP, so that nothing of ours can clash with what
# the interpreter's PyTorch loads.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import sysconfig; print(sysconfig.get_path('platlib'))"
                OUTPUT_VARIABLE site_packages OUTPUT_STRIP_TRAILING_WHITESPACE)
# pip keeps what a build requires apart from site-packages.
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import pybind11; print(pybind11.get_include())"
                OUTPUT_VARIABLE pybind11_include OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_path(PYBIND11_INCLUDE_DIR pybind11/pybind11.h REQUIRED
          HINTS "${pybind11_include}" "${site_packages}/torch/include" "${ASSAY_PYBIND11_HINT}/include")

file(GLOB native_sources CONFIGURE_DEPENDS harness/process/server/*.cpp harness/compare/*.cpp)
list(FILTER native_sources EXCLUDE REGEX "/main\\.cpp$")
Python_add_library(assay_native MODULE WITH_SOABI ${native_sources})
target_include_directories(assay_native SYSTEM PRIVATE "${PYBIND11_INCLUDE_DIR}")
target_link_libraries(assay_native PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
compile_as_one(assay_native)

# It is loaded before PyTorch, so the interpreter's own C++ and OpenMP runtimes must come before the compiler's.
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import sys; print(sys.base_prefix + '/lib')"
                OUTPUT_VARIABLE rpath OUTPUT_STRIP_TRAILING_WHITESPACE)
if(SKBUILD)
  list(PREPEND rpath "$ORIGIN/../..") # lib/ of the environment that the wheel goes into.
endif()
set_target_properties(assay_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/assay"
                      CXX_VISIBILITY_PRESET hidden INSTALL_RPATH "${rpath}" INSTALL_RPATH_USE_LINK_PATH ON
                      BUILD_WITH_INSTALL_RPATH ON)
# Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH.
target_link_options(assay_native PRIVATE LINKER:--disable-new-dtags)

if(SKBUILD)
  return()
endif()

add_executable(assay-host harness/process/server/main.cpp)
add_dependencies(assay-host assay_native)
target_compile_definitions(assay-host PRIVATE ASSAY_PYTHON="${Python_EXECUTABLE}")
target_include_directories(assay-host SYSTEM PRIVATE "${PYBIND11_INCLUDE_DIR}" ${Python_INCLUDE_DIRS})
# pybind11 is slow to optimise, and this code runs once.
target_compile_options(assay-host PRIVATE -O0)
set_target_properties(assay-host PROPERTIES CXX_VISIBILITY_PRESET hidden INSTALL_RPATH "${rpath}"
                      INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
target_link_options(assay-host PRIVATE LINKER:--disable-new-dtags)
include("${CMAKE_CURRENT_LIST_DIR}/libpython.cmake")
if(libpython)
  target_compile_definitions(assay-host PRIVATE ASSAY_EMBEDS_PYTHON)
  target_link_libraries(assay-host PRIVATE ${libpython})
endif()
write_lint_flags(host.flags assay-host)
