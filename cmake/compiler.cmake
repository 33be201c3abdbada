# Refuses a compiler that is too old, which would otherwise fail with pages of errors in templates.

set(oldest_GNU 12)
set(oldest_Clang 16)
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR
    "contend needs GCC ${oldest_GNU} or Clang ${oldest_Clang}, or later, and ${CMAKE_CXX_COMPILER} has version "
    "${CMAKE_CXX_COMPILER_VERSION}. Install a newer compiler, such as the package g++-${oldest_GNU}, and name it "
    "in the environment of a fresh build: CXX=g++-${oldest_GNU} scripts/contend")
endif()
