# Makes CMake look for libraries where the compiler in use can reach them.
#
# conda's compilers bring a C library of their own, and search their environment in place of /usr/include. A library
# of the system's is no use to them: its headers lie among those of the system's C library.

foreach(folder IN LISTS CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  if(folder MATCHES "^(.+)/include$")
    list(APPEND CMAKE_SYSTEM_PREFIX_PATH "${CMAKE_MATCH_1}")
  endif()
endforeach()
if(NOT "/usr/include" IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  list(APPEND CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
endif()
