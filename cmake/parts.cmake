# How the parts of contend are compiled. The files of a folder are one translation unit, because most of a
# file's time would go into parsing the same headers again. Their private names must therefore differ.

option(CONTEND_UNITY_BUILD "Compile the files of a folder as one translation unit" ON)

# Code that is never measured gets the quickest optimization and no line numbers. The names of its units have a suffix.
set(CONTEND_UNMEASURED_OPTIONS $<$<CONFIG:Release>:-Og> $<$<CONFIG:Release>:-g0>)
set(CONTEND_UNMEASURED_SUFFIX _unmeasured)

add_library(contend_options INTERFACE)
target_include_directories(contend_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
# `perf record` needs frame pointers. Fused multiply-add would make simulated results depend on the host.
target_compile_options(contend_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-omit-frame-pointer -ffp-contract=off)
# GCC would spend a tenth of its time on collecting its garbage, and save little memory by it.
target_compile_options(contend_options INTERFACE -pipe $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-expand=400>)
target_link_libraries(contend_options INTERFACE Threads::Threads fmt::fmt)

# CMake wants a source file even for a target that is made only of other things.
set(CONTEND_EMPTY_SOURCE ${PROJECT_BINARY_DIR}/empty.cpp)
file(CONFIGURE OUTPUT ${CONTEND_EMPTY_SOURCE} CONTENT "")

# Parsing these headers would otherwise take most of the build's time.
add_library(contend_library_headers OBJECT ${CONTEND_EMPTY_SOURCE})
target_link_libraries(contend_library_headers PRIVATE contend_options)
target_precompile_headers(contend_library_headers PRIVATE
  <algorithm> <chrono> <filesystem> <functional> <map> <set> <fmt/format.h> <nlohmann/json.hpp>)

# contend_objects(TARGET SOURCE...): an object library whose objects reach every program that depends on it.
# An archive would not do, because variants and commands register themselves and nothing refers to them.
#
# The linker keeps the first copy of an inline function, and measured code must not call one that is less optimized.
# The measured objects are therefore given as options, which come before all other objects.
function(contend_objects target)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  set(objects "$<FILTER:$<TARGET_OBJECTS:${target}>,INCLUDE,[.]o$>")
  set(unmeasured "${CONTEND_UNMEASURED_SUFFIX}[.]cpp[.]o$")
  target_link_libraries(${target} PUBLIC contend_options INTERFACE "$<FILTER:${objects},INCLUDE,${unmeasured}>")
  set_property(TARGET ${target} PROPERTY INTERFACE_LINK_OPTIONS "$<FILTER:${objects},EXCLUDE,${unmeasured}>")
  set_property(TARGET ${target} PROPERTY INTERFACE_LINK_DEPENDS "${objects}")
endfunction()

# contend_add_unit(TARGET NAME SOURCES file... [OPTIONS option...]): adds the files to TARGET as one translation unit.
# CMake's own unity build would leave out every file that has options of its own.
function(contend_add_unit target name)
  cmake_parse_arguments(UNIT "" "" "SOURCES;OPTIONS" ${ARGN})
  set(compiled ${UNIT_SOURCES})
  if(CONTEND_UNITY_BUILD AND UNIT_SOURCES)
    set(compiled ${CMAKE_CURRENT_BINARY_DIR}/units/${target}/${name}.cpp)
    list(TRANSFORM UNIT_SOURCES REPLACE "^.+$" "#include \"\\0\"\n")
    string(JOIN "" text ${UNIT_SOURCES})
    file(CONFIGURE OUTPUT ${compiled} CONTENT "@text@" @ONLY)
  endif()
  target_sources(${target} PRIVATE ${compiled})
  set_property(SOURCE ${compiled} APPEND PROPERTY COMPILE_OPTIONS ${UNIT_OPTIONS})
endfunction()

# contend_add_folders(TARGET SOURCES file... [SUFFIX text] [OPTIONS option...]): adds a unit for each folder of the
# files. A subfolder with the name of a machine, such as subjects/simulated, is compiled for that machine.
function(contend_add_folders target)
  cmake_parse_arguments(ADDED "" "SUFFIX" "SOURCES;OPTIONS" ${ARGN})
  list(TRANSFORM ADDED_SOURCES REPLACE "/[^/]*$" "" OUTPUT_VARIABLE folders)
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    set(sources "")
    foreach(source IN LISTS ADDED_SOURCES)
      get_filename_component(parent ${source} DIRECTORY)
      if(parent STREQUAL folder)
        list(APPEND sources ${source})
      endif()
    endforeach()
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${folder})
    set(flags "")
    if(name MATCHES "^src/.+/(native|simulated|checking)$")
      contend_machine_flags(${CMAKE_MATCH_1})
    endif()
    string(REPLACE "/" "_" name ${name})
    contend_add_unit(${target} ${name}${ADDED_SUFFIX} SOURCES ${sources} OPTIONS ${flags} ${ADDED_OPTIONS})
  endforeach()
endfunction()

# contend_part(FOLDER [USES part...] [LIBRARIES target...] [MEASURED glob...] [EXCEPT subfolder] [WITHOUT_SUBFOLDERS]): the target
# contend_NAME, made of the .cpp files in FOLDER and its subfolders, where NAME is the folder's last component.
#
# MEASURED names the files that run while a clock does, or inside every step of a simulation or a search. Only they
# are fully optimized.
function(contend_part folder)
  cmake_parse_arguments(PART "WITHOUT_SUBFOLDERS" "EXCEPT" "USES;LIBRARIES;MEASURED" ${ARGN})
  get_filename_component(name ${folder} NAME)
  set(glob GLOB_RECURSE)
  if(PART_WITHOUT_SUBFOLDERS)
    set(glob GLOB)
  endif()
  file(${glob} sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(PART_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "/${folder}/${PART_EXCEPT}/")
  endif()
  contend_objects(contend_${name})
  if(PART_MEASURED)
    list(TRANSFORM PART_MEASURED REPLACE "^.+$" "${folder}/\\0.cpp")
    file(${glob} measured CONFIGURE_DEPENDS ${PART_MEASURED})
    list(REMOVE_ITEM sources "" ${measured})
    contend_add_folders(contend_${name} SOURCES ${measured})
  endif()
  contend_add_folders(contend_${name} SOURCES ${sources}
    SUFFIX ${CONTEND_UNMEASURED_SUFFIX} OPTIONS ${CONTEND_UNMEASURED_OPTIONS})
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
  set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp PROPERTY SKIP_PRECOMPILE_HEADERS ON)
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
