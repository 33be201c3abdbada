# How the parts of contend are compiled. Every file is its own translation unit, and all get the same optimization.

add_library(contend_options INTERFACE)
target_include_directories(contend_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
# `perf record` needs frame pointers. Fused multiply-add would make simulated results depend on the host.
target_compile_options(contend_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-omit-frame-pointer -ffp-contract=off)
target_link_libraries(contend_options INTERFACE Threads::Threads fmt::fmt)

# CMake wants a source file even for a target that is made only of other things.
set(CONTEND_EMPTY_SOURCE ${PROJECT_BINARY_DIR}/empty.cpp)
file(CONFIGURE OUTPUT ${CONTEND_EMPTY_SOURCE} CONTENT "")

# Parsing these headers would otherwise take most of the build's time.
add_library(contend_library_headers OBJECT ${CONTEND_EMPTY_SOURCE})
target_link_libraries(contend_library_headers PRIVATE contend_options)
target_precompile_headers(contend_library_headers PRIVATE
  <algorithm> <chrono> <filesystem> <functional> <map> <set> <fmt/format.h>)

# contend_objects(TARGET SOURCE...): an object library whose objects reach every program that depends on it.
# An archive would not do, because variants and commands register themselves and nothing refers to them.
function(contend_objects target)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${target} PUBLIC contend_options
    INTERFACE "$<FILTER:$<TARGET_OBJECTS:${target}>,INCLUDE,[.]o$>")
endfunction()

# contend_part(FOLDER [USES part...] [LIBRARIES target...]): the target contend_NAME, made of the
# .cpp files in FOLDER, where NAME is the folder's last component.
function(contend_part folder)
  cmake_parse_arguments(PART "" "" "USES;LIBRARIES" ${ARGN})
  get_filename_component(name ${folder} NAME)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  contend_objects(contend_${name} ${sources})
  list(TRANSFORM PART_USES REPLACE "^(.*/)?(.+)$" "contend_\\2")
  target_link_libraries(contend_${name} PUBLIC ${PART_USES} ${PART_LIBRARIES})
  target_precompile_headers(contend_${name} REUSE_FROM contend_library_headers)
endfunction()

# contend_embed(TARGET FUNCTION GLOB...): builds the files into TARGET, where
# `std::span<const EmbeddedFile> contend::FUNCTION()` returns them, named without folder and extension.
function(contend_embed target function)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(entries "")
  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME_WLE)
    file(READ ${file} text)
    string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${function}.cpp @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
endfunction()

# contend_link(PROGRAM part...): links parts into a program. Linked directly, a part would bring its objects twice.
function(contend_link program)
  if(NOT TARGET ${program}_parts)
    add_library(${program}_parts INTERFACE)
    set_target_properties(${program} PROPERTIES ENABLE_EXPORTS ON)  # for users' files, which it loads
    target_link_libraries(${program} PRIVATE ${program}_parts)
  endif()
  target_link_libraries(${program}_parts INTERFACE ${ARGN})
endfunction()
