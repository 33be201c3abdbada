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
  contend_link(engine_test contend_engine_simulated)
  target_compile_definitions(engine_test PRIVATE WITH_SIMULATED_MACHINE)
endif()
