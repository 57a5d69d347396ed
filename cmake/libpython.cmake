# Sets `libpython` to what embeds Python_EXECUTABLE, or to nothing if that Python has no library.
#
# FindPython would take conda's Python for one that has only a static library, as its sysconfig says.

function(python_setting name)
  execute_process(COMMAND "${Python_EXECUTABLE}" -c "import sysconfig; print(sysconfig.get_config_var('${name}') or '')"
                  OUTPUT_VARIABLE value OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(python_${name} "${value}" PARENT_SCOPE)
endfunction()
foreach(name LDVERSION LIBDIR LIBPL LIBS SYSLIBS MODLIBS)
  python_setting(${name})
endforeach()

find_library(shared_library "libpython${python_LDVERSION}.so" PATHS "${python_LIBDIR}" NO_DEFAULT_PATH NO_CACHE)
set(libpython "")
if(shared_library)
  set(libpython "${shared_library}")
endif()

# Debian's static library is quicker than its shared one. It is not position-independent, and extension modules need
# all of it. It links only where the libraries of its built-in modules are installed.
set(static_library "${python_LIBPL}/libpython${python_LDVERSION}.a")
if(ASSAY_STATIC_PYTHON AND EXISTS "${static_library}")
  separate_arguments(needed UNIX_COMMAND "${python_MODLIBS} ${python_LIBS} ${python_SYSLIBS}")
  set(CMAKE_REQUIRED_LIBRARIES -no-pie -rdynamic -Wl,--whole-archive "${static_library}" -Wl,--no-whole-archive ${needed})
  include(CheckCXXSourceCompiles)
  check_cxx_source_compiles("int main() {}" STATIC_PYTHON_LINKS)
  if(STATIC_PYTHON_LINKS)
    set(libpython ${CMAKE_REQUIRED_LIBRARIES})
  endif()
  unset(CMAKE_REQUIRED_LIBRARIES)
endif()
