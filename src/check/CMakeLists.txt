contend_part(check HOT USES contend_engine_checking contend_experiments)
contend_compile_for(contend_check checking)

file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*.cpp)
target_sources(contend_check PRIVATE ${scenarios})
