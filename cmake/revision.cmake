# The version and the git commit, in a tiny source file of their own: as compile flags they would rebuild a
# whole part at each commit. The build runs this same file as a script to write that source.
if(CMAKE_SCRIPT_MODE_FILE)
  set(commit "")
  if(EXISTS ${SOURCE}/.git)
    execute_process(COMMAND git -C ${SOURCE} rev-parse HEAD
      OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
  file(WRITE ${OUTPUT} "namespace contend {\n"
    "const char* source_version() { return \"${VERSION}\"; }\n"
    "const char* source_commit() { return \"${commit}\"; }\n"
    "}\n")
  return()
endif()

function(contend_add_revision target)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/revision.cpp)
  file(GLOB head_log ${PROJECT_SOURCE_DIR}/.git/logs/HEAD)
  add_custom_command(OUTPUT ${output} DEPENDS ${head_log} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${output}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  target_sources(${target} PRIVATE ${output})
  set_property(SOURCE ${output} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
  target_link_options(${target} INTERFACE LINKER:--build-id)
endfunction()
