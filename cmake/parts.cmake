# How the parts of contend are compiled.

add_library(contend_options INTERFACE)
target_include_directories(contend_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
# Frame pointers serve `perf record`. Fused multiply-add would make simulated figures depend on the host.
target_compile_options(contend_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-omit-frame-pointer -ffp-contract=off)
target_link_libraries(contend_options INTERFACE Threads::Threads fmt::fmt)

# contend_part(NAME [HOT|COLD] [USES target...]): the library contend_NAME, from every .cpp file of the current
# folder. A part is one translation unit, because parsing its libraries' headers is most of its compile time.
# Only a HOT part, one that runs inside a measurement, is optimized fully. A COLD one only waits for others,
# and is not optimized at all.
function(contend_part name)
  cmake_parse_arguments(PART "HOT;COLD" "" "USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(contend_${name} STATIC ${sources})
  target_link_libraries(contend_${name} PUBLIC contend_options ${PART_USES})
  set_target_properties(contend_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  if(PART_COLD)
    target_compile_options(contend_${name} PRIVATE $<$<CONFIG:Release>:-O0 -g0>)
  elseif(NOT PART_HOT)
    target_compile_options(contend_${name} PRIVATE $<$<CONFIG:Release>:-O1 -g0>)
  endif()
endfunction()

# contend_embed(TARGET FUNCTION FILE...): builds the files into TARGET, where
# `std::span<const EmbeddedFile> contend::FUNCTION()` returns them, named without folder and extension.
function(contend_embed target function)
  set(entries "")
  foreach(file IN LISTS ARGN)
    get_filename_component(name ${file} NAME_WLE)
    file(READ ${file} text)
    string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${function}.cpp @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
