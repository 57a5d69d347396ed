# The host embeds one interpreter. It uses no library but pybind11 and OpenMP, so that nothing of
# ours can clash with what that interpreter's PyTorch loads.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Embed)
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import sysconfig; print(sysconfig.get_path('platlib'))"
                OUTPUT_VARIABLE site_packages OUTPUT_STRIP_TRAILING_WHITESPACE)
# pip keeps what a build requires apart from site-packages.
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import pybind11; print(pybind11.get_include())"
                OUTPUT_VARIABLE pybind11_include OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_path(PYBIND11_INCLUDE_DIR pybind11/embed.h REQUIRED
          HINTS "${pybind11_include}" "${site_packages}/torch/include" "${ASSAY_PYBIND11_HINT}/include")

file(GLOB host_sources CONFIGURE_DEPENDS harness/host/*.cpp harness/compare/*.cpp)
add_executable(assay-host ${host_sources})
target_include_directories(assay-host SYSTEM PRIVATE "${PYBIND11_INCLUDE_DIR}")
target_link_libraries(assay-host PRIVATE Python::Python OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_compile_definitions(assay-host PRIVATE ASSAY_PYTHON="${Python_EXECUTABLE}")
# Extension modules look for a static libpython's symbols in the program.
set_target_properties(assay-host PROPERTIES ENABLE_EXPORTS ON CXX_VISIBILITY_PRESET hidden)
# The interpreter's own C++ and OpenMP runtimes must come before the compiler's.
set(rpath ${Python_LIBRARY_DIRS})
if(SKBUILD)
  list(PREPEND rpath "$ORIGIN/../../../..") # lib/ of the environment that the wheel goes into.
endif()
set_target_properties(assay-host PROPERTIES INSTALL_RPATH "${rpath}" INSTALL_RPATH_USE_LINK_PATH ON
                                            BUILD_WITH_INSTALL_RPATH ON)
# An RPATH, unlike a RUNPATH, also serves what the host loads. conda's PyTorch finds MKL by its Python's.
target_link_options(assay-host PRIVATE LINKER:--disable-new-dtags)
