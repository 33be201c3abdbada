add_subdirectory(common)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/engine/common/[^/]*$")
file(GLOB plugin_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/variants/*/*.cpp ${PROJECT_SOURCE_DIR}/workloads/*.cpp)

# contend_engine_MACHINE is the engine with every variant and workload, compiled for that machine.
add_library(contend_engine INTERFACE)
foreach(machine IN LISTS CONTEND_MACHINES)
  set(engine contend_engine_${machine})
  add_library(${engine} STATIC ${engine_sources})
  target_link_libraries(${engine} PUBLIC contend_engine_common contend_machine_${machine})
  set_target_properties(${engine} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  contend_compile_for(${engine} ${machine})

  # Each file is compiled alone, so that one may start as a copy of another. Nothing refers to them, so they are
  # linked as objects: from an archive they would be left out.
  set(plugins contend_plugins_${machine})
  add_library(${plugins} OBJECT ${plugin_sources})
  target_link_libraries(${plugins} PRIVATE contend_engine_common)
  target_precompile_headers(${plugins} PRIVATE run/workload.hpp)
  contend_compile_for(${plugins} ${machine})
  target_link_libraries(${engine} INTERFACE "$<FILTER:$<TARGET_OBJECTS:${plugins}>,INCLUDE,[.]o$>")  # not the precompiled header
  add_dependencies(${engine} ${plugins})

  target_link_libraries(contend_engine INTERFACE ${engine})
endforeach()
