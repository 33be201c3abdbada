cmake_minimum_required(VERSION 3.22)
project(contend VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")

option(BUILD_TESTING "Offer the target `tests`" ON)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)

include(cmake/sanitizers.cmake)
include(cmake/parts.cmake)
include(cmake/machines.cmake)

# Each folder of src/ is one part and states what it depends on.
file(GLOB part_lists CONFIGURE_DEPENDS src/*/CMakeLists.txt)
foreach(part_list IN LISTS part_lists)
  get_filename_component(part_dir ${part_list} DIRECTORY)
  add_subdirectory(${part_dir})
endforeach()

include(cmake/install.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
