# Code that runs on a machine is compiled once for each of them, into a namespace of that machine's name.

# Sets `flags` to what makes a file see that machine through machine/machine.hpp.
macro(contend_machine_flags machine)
  # A large stack frame must not jump over the guard page.
  set(flags -DON_MACHINE=${machine} "-DMACHINE_PORT=\"machine/${machine}/port.hpp\"" -fstack-clash-protection)
  if("${machine}" STREQUAL "native")
    # GCC would move the two words of a LockRef through the stack as one vector, and stall on every lock.
    list(APPEND flags -fno-tree-slp-vectorize)
  endif()
endmacro()

function(contend_compile_for target machine)
  contend_machine_flags(${machine})
  target_compile_options(${target} PRIVATE ${flags})
endfunction()

# contend_machine(machine/NAME USES part...): a machine, with its own copy of the code in machine/waiting.
function(contend_machine folder)
  get_filename_component(machine ${folder} NAME)
  contend_part(${folder} ${ARGN} MEASURED *)
  file(GLOB waiting CONFIGURE_DEPENDS machine/waiting/*.cpp)
  contend_add_folders(contend_${machine} SOURCES ${waiting})
  contend_compile_for(contend_${machine} ${machine})
endfunction()

# contend_engine_sources(RESULT MACHINE ROOT): the files of ROOT/src/engine, ROOT/variants and ROOT/workloads that
# are compiled for a machine, or with MACHINE "once", those that need none. A file's name decides:
#
#   axis.cpp, common/*, storage/*   once
#   scenario*.cpp                   for the checking machine
#   micro.cpp                       for the native machine
#   any other                       for each machine
function(contend_engine_sources result machine root)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/engine/*.cpp)
  set(once "/(axis[.]cpp|common/[^/]*|storage/[^/]*)$")
  if(machine STREQUAL "once")
    list(FILTER sources INCLUDE REGEX ${once})
  else()
    list(FILTER sources EXCLUDE REGEX ${once})
    if(NOT machine STREQUAL "checking")
      list(FILTER sources EXCLUDE REGEX "/scenario[^/]*$")
    endif()
    if(NOT machine STREQUAL "native")
      list(FILTER sources EXCLUDE REGEX "/micro[.]cpp$")
    endif()
    file(GLOB plugins CONFIGURE_DEPENDS ${root}/variants/*/*.cpp ${root}/workloads/*.cpp)
    list(APPEND sources ${plugins})
  endif()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# The variants for the checking machine. A program with the property COUNTS_LINES gets a copy that gcov follows.
function(contend_checked_variants)
  foreach(target IN ITEMS contend_checked_variants contend_counted_variants)
    contend_objects(${target})
    contend_add_plugins(${target} checking ${ARGN})
    target_link_libraries(${target} PUBLIC contend_engine_common contend_checking)
    contend_compile_for(${target} checking)
  endforeach()
  target_precompile_headers(contend_checked_variants REUSE_FROM contend_engine_checking)
  target_precompile_headers(contend_counted_variants PRIVATE <engine/run/workload.hpp>)
  target_compile_options(contend_counted_variants PRIVATE -O0 -g0 --coverage -fprofile-filter-files=/variants/)
  target_link_options(contend_counted_variants INTERFACE --coverage)
  target_link_libraries(contend_engine INTERFACE
    $<IF:$<BOOL:$<TARGET_PROPERTY:COUNTS_LINES>>,contend_counted_variants,contend_checked_variants>)
endfunction()

# contend_engine(engine USES machine/NAME...): contend_engine_NAME is the engine with every variant and workload,
# compiled for that machine, and contend_engine is all of them. The folders of src/engine are small, so they share
# one translation unit for each machine.
function(contend_engine name)
  cmake_parse_arguments(ENGINE "" "" "USES" ${ARGN})
  contend_engine_sources(sources once ${PROJECT_SOURCE_DIR})
  contend_objects(contend_engine_common)
  contend_add_unit(contend_engine_common engine SOURCES ${sources})
  target_link_libraries(contend_engine_common PUBLIC contend_machine)
  target_precompile_headers(contend_engine_common REUSE_FROM contend_library_headers)

  add_library(contend_engine INTERFACE)
  foreach(part IN LISTS ENGINE_USES)
    get_filename_component(machine ${part} NAME)
    contend_engine_sources(sources ${machine} ${PROJECT_SOURCE_DIR})
    if(machine STREQUAL "checking")
      set(variants ${sources})
      list(FILTER variants INCLUDE REGEX "/variants/[^/]*/[^/]*$")
      list(REMOVE_ITEM sources ${variants})
    endif()
    set(engine ${sources})
    list(FILTER engine INCLUDE REGEX "/src/engine/")
    list(REMOVE_ITEM sources ${engine})
    contend_objects(contend_engine_${machine})
    contend_add_unit(contend_engine_${machine} engine SOURCES ${engine})
    contend_add_plugins(contend_engine_${machine} ${machine} ${sources})
    target_link_libraries(contend_engine_${machine} PUBLIC contend_engine_common contend_${machine})
    target_precompile_headers(contend_engine_${machine} PRIVATE <engine/run/workload.hpp>)
    contend_compile_for(contend_engine_${machine} ${machine})
    target_link_libraries(contend_engine INTERFACE contend_engine_${machine})
  endforeach()
  contend_checked_variants(${variants})
endfunction()
