# The parts of contend. A part may include the headers of those that it USES, directly or through others.
# This is the only statement of their order: scripts/check_includes.py reads it from here.

contend_part(support LIBRARIES nlohmann_json::nlohmann_json ICU::uc ICU::i18n ${CSV_LIBRARY})
contend_part(host USES support LIBRARIES PkgConfig::HWLOC ${PFM_LIBRARY})
contend_part(result USES support LIBRARIES Boost::headers)
contend_part(view USES result)
contend_part(runs USES result)
contend_part(machine USES support LIBRARIES PkgConfig::ISAL Boost::context)
contend_machine(machine/native USES machine host)
contend_machine(machine/simulated USES machine)
contend_machine(machine/checking USES machine)
contend_engine(engine USES machine/native machine/simulated machine/checking)
contend_part(catalog USES engine runs)
contend_part(subjects USES engine LIBRARIES PkgConfig::LIBDW absl::flat_hash_map ${CMAKE_DL_LIBS})
contend_part(measure USES catalog subjects)
contend_part(commands USES view measure
  LIBRARIES benchmark::benchmark absl::synchronization PkgConfig::CK PkgConfig::LIBPQ)

contend_embed(contend_catalog built_in_release_files catalog/releases/*.json)
contend_embed(contend_catalog built_in_experiment_files catalog/experiments/*.json)
contend_embed(contend_catalog built_in_profile_files catalog/machines/*.json)
contend_embed(contend_commands example_workload_files ../workloads/examples/*.json)
contend_embed(contend_catalog model_error_files catalog/model_error.json)
contend_embed(contend_commands report_modules ../reports/*.py)
contend_embed(contend_commands report_templates ../reports/page.html)
contend_embed(contend_commands published_table_files ../results/published/*.json)
contend_embed(contend_subjects built_in_subject_files ../workloads/subjects/*.cpp)
contend_add_revision(contend_runs)

foreach(machine IN ITEMS native simulated checking)
  file(GLOB sources CONFIGURE_DEPENDS subjects/${machine}/*.cpp)
  target_sources(contend_subjects PRIVATE ${sources})
  contend_compile_folder_for(subjects/${machine} ${machine})
endforeach()

# Each command is a folder. Two of them run on a machine.
file(GLOB command_sources CONFIGURE_DEPENDS commands/*/*.cpp)
target_sources(contend_commands PRIVATE ${command_sources})
contend_compile_folder_for(commands/check checking)
# Where a loop of a few instructions happens to lie must not decide a comparison.
contend_compile_folder_for(commands/micro native -falign-functions=64 -falign-loops=64)

contend_objects(contend_main main.cpp)
target_link_libraries(contend_main PUBLIC contend_commands CLI11::CLI11)
target_compile_definitions(contend_main PRIVATE CONTEND_VERSION="${PROJECT_VERSION}")

add_executable(contend ${CONTEND_EMPTY_SOURCE})
set_target_properties(contend PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
contend_link(contend contend_main)
