find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_custom_target(tests)

# contend_test(NAME USES target... [MACHINE name]): the GoogleTest program NAME_test, from the files in NAME/.
# Tests measure nothing, so they are compiled as quickly as can be.
function(contend_test name)
  cmake_parse_arguments(TEST "" "MACHINE" "USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_test EXCLUDE_FROM_ALL ${sources})
  contend_link(${name}_test ${TEST_USES} GTest::gmock GTest::gtest_main rapidcheck)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${name}_test PRIVATE $<$<CONFIG:Release>:-O0 -g0>)
  if(TEST_MACHINE)
    contend_compile_for(${name}_test ${TEST_MACHINE})
  endif()
  add_dependencies(tests ${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

contend_test(support USES contend_support)
contend_test(host USES contend_commands)
contend_test(result USES contend_commands)
contend_test(runs USES contend_runs)
contend_test(simulated USES contend_catalog MACHINE simulated)
contend_test(checking USES contend_commands MACHINE checking)
contend_test(profile USES contend_commands)
contend_test(pg USES contend_commands)
contend_test(engine USES contend_engine_native MACHINE native)

# ThreadSanitizer cannot follow fibers.
if(NOT CONTEND_SANITIZER STREQUAL "thread")
  # Only the reader of machine profiles is taken from the catalog, so that a sanitizer's build stays short.
  contend_link(engine_test contend_engine_simulated)
  target_sources(engine_test PRIVATE ../src/catalog/machine_profile.cpp ../src/catalog/data_file.cpp)
  contend_embed(engine_test built_in_profile_files ${PROJECT_SOURCE_DIR}/src/catalog/machines/*.json)
  target_compile_definitions(engine_test PRIVATE WITH_SIMULATED_MACHINE)
endif()

# contend, as it is built after the files of additions/ and released/ have been copied into the tree.
add_executable(contend_with_additions EXCLUDE_FROM_ALL ${CONTEND_EMPTY_SOURCE})
contend_link(contend_with_additions contend_main)
add_dependencies(tests contend_with_additions)
file(GLOB released CONFIGURE_DEPENDS released/*.cpp)
foreach(machine IN ITEMS once native simulated checking)
  contend_engine_sources(sources ${machine} ${CMAKE_CURRENT_SOURCE_DIR}/additions)
  contend_objects(additions_${machine} ${sources})
  target_link_libraries(additions_${machine} PRIVATE contend_engine_common)
  contend_link(contend_with_additions additions_${machine})
  if(NOT machine STREQUAL "once")
    target_sources(additions_${machine} PRIVATE ${released})
    target_include_directories(additions_${machine} PRIVATE ../variants/clock ../variants/wal)
    target_precompile_headers(additions_${machine} REUSE_FROM contend_engine_${machine})
    contend_compile_for(additions_${machine} ${machine})
  endif()
endforeach()

# contend, counting which lines of variants/ the checker runs. See scripts/check_coverage.py.
add_executable(contend_with_coverage EXCLUDE_FROM_ALL ${CONTEND_EMPTY_SOURCE})
set_target_properties(contend_with_coverage PROPERTIES COUNTS_LINES ON)
contend_link(contend_with_coverage contend_main)
add_dependencies(tests contend_with_coverage)
