find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_custom_target(tests)

# contend_test(NAME [USES target...]): the GoogleTest program NAME_test, from every .cpp file of the current folder.
function(contend_test name)
  cmake_parse_arguments(TEST "" "" "USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name}_test PRIVATE ${TEST_USES} GTest::gmock GTest::gtest_main rapidcheck)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${name}_test PRIVATE $<$<CONFIG:Release>:-O0 -g0>)
  set_target_properties(${name}_test PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_dependencies(tests ${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

file(GLOB test_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(test_list IN LISTS test_lists)
  get_filename_component(test_dir ${test_list} DIRECTORY)
  add_subdirectory(${test_dir})
endforeach()
