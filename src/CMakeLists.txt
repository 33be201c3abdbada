# The parts of contend. A part may include the headers of those that it USES, directly or through others.
# This is the only statement of their order: scripts/check_includes.py reads it from here.

contend_part(support LIBRARIES nlohmann_json::nlohmann_json ICU::uc ICU::i18n ${CSV_LIBRARY})
contend_part(host USES support LIBRARIES PkgConfig::HWLOC ${PFM_LIBRARY})
contend_part(result USES support LIBRARIES Boost::headers)
contend_part(view USES result)
contend_part(runs USES result)
contend_part(machine USES support LIBRARIES PkgConfig::ISAL Boost::context)
contend_part(machine/native USES machine host MACHINE native)
contend_part(machine/simulated USES machine MACHINE simulated)
contend_part(machine/checking USES machine MACHINE checking)
contend_engine(engine USES machine/native machine/simulated machine/checking)
contend_part(catalog USES engine runs)
contend_part(measure USES catalog)
contend_part(commands USES view measure LIBRARIES benchmark::benchmark absl::synchronization PkgConfig::CK PkgConfig::LIBPQ)

contend_embed(contend_catalog built_in_profile_files catalog/machines/*.json)
contend_embed(contend_commands report_modules ../reports/*.py)
contend_embed(contend_commands published_table_files ../results/published/*.json)
contend_add_revision(contend_runs)
# Where a loop of a few instructions happens to lie must not decide a comparison.
file(GLOB micro_sources CONFIGURE_DEPENDS commands/micro/*.cpp)
set_property(SOURCE ${micro_sources} APPEND PROPERTY COMPILE_OPTIONS -falign-functions=64 -falign-loops=64 -fno-tree-slp-vectorize)
set_property(SOURCE ${micro_sources} APPEND PROPERTY COMPILE_DEFINITIONS ON_MACHINE=native MACHINE_PORT="machine/native/port.hpp")
file(GLOB_RECURSE check_sources CONFIGURE_DEPENDS commands/check/*.cpp)
set_property(SOURCE ${check_sources} APPEND PROPERTY COMPILE_DEFINITIONS ON_MACHINE=checking MACHINE_PORT="machine/checking/port.hpp")
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS commands/*.cpp)
target_sources(contend_commands PRIVATE ${command_sources})

add_executable(contend main.cpp)
set_target_properties(contend PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(contend PRIVATE CONTEND_VERSION="${PROJECT_VERSION}")
contend_link(contend contend_commands CLI11::CLI11)
