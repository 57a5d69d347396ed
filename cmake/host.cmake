# The host is one interpreter, with the module assay_native. That uses no library but pybind11 and OpenMP,
# so that nothing of ours can clash with what the interpreter's PyTorch loads.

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

add_executable(assay-host harness/process/server/main.cpp)
target_compile_definitions(assay-host PRIVATE ASSAY_PYTHON="${Python_EXECUTABLE}")
set_target_properties(assay-host PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(assay-host assay_native)
