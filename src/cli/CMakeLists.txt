find_package(CLI11 REQUIRED)

# The binary links every part. Its commands are one translation unit, and the parser is another.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(contend ${sources})
set_target_properties(contend PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(main.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS CONTEND_VERSION="${PROJECT_VERSION}")
target_compile_options(contend PRIVATE $<$<CONFIG:Release>:-O0 -g0>)
target_link_libraries(contend PRIVATE CLI11::CLI11)
file(GLOB report_modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/reports/*.py)
contend_embed(contend report_modules ${report_modules})
foreach(part_list IN LISTS part_lists)
  get_filename_component(part_dir ${part_list} DIRECTORY)
  get_filename_component(part ${part_dir} NAME)
  if(NOT part STREQUAL "cli")
    target_link_libraries(contend PRIVATE contend_${part})
  endif()
endforeach()
# Of the copies of an inline function the linker keeps the first. It must not be this folder's unoptimized one,
# which makes large results load several times slower, so these parts go before this folder's objects.
target_link_options(contend PRIVATE
  LINKER:--whole-archive,$<TARGET_FILE:contend_support>,$<TARGET_FILE:contend_results>,--no-whole-archive)
