# The code that runs inside PostgreSQL's programs: see src/postgres/guest/board.hpp. It is built into contend as
# bytes, which simulated/guest_files.hpp declares, so that contend stays one file.

# contend_guest(TARGET FOLDER)
function(contend_guest target folder)
  set(library ${CONTEND_EMPTY_SOURCE})
  set(hooks ${CONTEND_EMPTY_SOURCE})
  set(checked_hooks ${CONTEND_EMPTY_SOURCE})
  set(state ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/server_state.c)
  set(checks ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/server_checks.c)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "/hooks[.]cpp$")
    add_library(contend_guest MODULE EXCLUDE_FROM_ALL)
    contend_add_unit(contend_guest guest SOURCES ${sources})
    add_library(contend_guest_hooks OBJECT EXCLUDE_FROM_ALL ${folder}/hooks.cpp)
    add_library(contend_checked_hooks OBJECT EXCLUDE_FROM_ALL ${folder}/hooks.cpp)
    foreach(part IN ITEMS contend_guest contend_guest_hooks contend_checked_hooks)
      target_include_directories(${part} PRIVATE ${PROJECT_SOURCE_DIR}/src)
      target_compile_options(${part} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers -O2 -fPIC
        -fno-exceptions -fno-sanitize=all -fno-threadsafe-statics -ftls-model=initial-exec -U_FORTIFY_SOURCE)
    endforeach()
    target_compile_options(contend_guest PRIVATE -fvisibility=hidden -fno-omit-frame-pointer)
    target_link_options(contend_guest PRIVATE -fno-sanitize=all -static-libgcc
      LINKER:--as-needed LINKER:-z,now LINKER:-Bsymbolic)
    # The hooks are part of the key of every cached build of PostgreSQL, so they hold no paths.
    target_compile_options(contend_guest_hooks PRIVATE -g0 -fno-plt)
    target_compile_options(contend_checked_hooks PRIVATE -g0 -fno-plt -fno-omit-frame-pointer)

    set(library ${CMAKE_CURRENT_BINARY_DIR}/guest_library.bytes)
    set(hooks ${CMAKE_CURRENT_BINARY_DIR}/guest_hooks.bytes)
    set(checked_hooks ${CMAKE_CURRENT_BINARY_DIR}/checked_hooks.bytes)
    add_custom_command(OUTPUT ${library} ${hooks} ${checked_hooks} VERBATIM
      DEPENDS contend_guest contend_guest_hooks $<TARGET_OBJECTS:contend_guest_hooks>
        contend_checked_hooks $<TARGET_OBJECTS:contend_checked_hooks>
      COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:contend_checked_hooks> ${checked_hooks}
      COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:contend_guest> ${library}
      COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:contend_guest_hooks> ${hooks})
  endif()

  # The source that rewrites assembly is part of that key too.
  set(rewriter ${PROJECT_SOURCE_DIR}/src/instrument/assembly.cpp ${PROJECT_SOURCE_DIR}/src/instrument/x86_instruction.cpp)
  set(rewriter_hash "")
  foreach(file IN LISTS rewriter)
    file(SHA256 ${file} hash)
    string(SHA256 rewriter_hash "${rewriter_hash}${hash}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rewriter})

  set(output ${CMAKE_CURRENT_BINARY_DIR}/guest_files.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/guest_files.cpp.in ${output} @ONLY)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES OBJECT_DEPENDS "${library};${hooks};${checked_hooks};${state};${checks}"
    SKIP_PRECOMPILE_HEADERS ON)
endfunction()
