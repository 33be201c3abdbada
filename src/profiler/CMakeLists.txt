contend_part(profiler USES contend_experiments)
# These run inside a measurement.
set_source_files_properties(recorder.cpp line_recorder.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2;-g1>")
