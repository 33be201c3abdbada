contend_test(engine USES contend_engine_native)
contend_compile_for(engine_test native)

# ThreadSanitizer cannot follow fibers.
if(NOT CONTEND_SANITIZER STREQUAL "thread")
  target_link_libraries(engine_test PRIVATE contend_engine_simulated)
  target_compile_definitions(engine_test PRIVATE WITH_SIMULATED_MACHINE)
endif()
