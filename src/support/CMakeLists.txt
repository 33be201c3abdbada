contend_part(support USES nlohmann_json::nlohmann_json)
# Parsing is most of the time that a large result takes to load.
set_source_files_properties(user_json.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
