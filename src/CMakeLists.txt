# The parts of contend. A part may include the headers of those that it USES, directly or through others.
# This is the only statement of their order: scripts/check_includes.py reads it from here.

contend_part(support LIBRARIES nlohmann_json::nlohmann_json ICU::uc ICU::i18n PkgConfig::LIBCRYPTO ${CSV_LIBRARY})
contend_part(host USES support LIBRARIES PkgConfig::HWLOC ${PFM_LIBRARY})
contend_part(result USES support LIBRARIES Boost::headers)
contend_part(view USES result)
contend_part(runs USES result)
contend_part(machine USES support LIBRARIES PkgConfig::ISAL Boost::context MEASURED * WITHOUT_SUBFOLDERS)
contend_machine(machine/native USES machine host)
contend_machine(machine/simulated USES machine)
contend_machine(machine/checking USES machine)
contend_engine(engine USES machine/native machine/simulated machine/checking)
contend_part(instrument USES machine/native machine/simulated
  MEASURED *_hooks assembly x86_instruction heap snapshot image runtime simulated/*
  LIBRARIES PkgConfig::LIBDW absl::flat_hash_map ${CMAKE_DL_LIBS})
contend_part(catalog USES engine instrument runs)
contend_part(subjects USES engine instrument MEASURED trial stragglers)
contend_part(measure USES catalog subjects)
contend_part(import USES result)
contend_part(profiler USES measure view MEASURED recorder line_recorder)
contend_part(checker USES catalog instrument subjects view
  MEASURED *executor choosers search subject_accesses subject_tasks subject_waiting)
contend_part(postgres USES checker import instrument machine/simulated measure profiler view
  LIBRARIES PkgConfig::LIBPQ
  EXCEPT guest MEASURED simulated/turns simulated/kernel simulated/episode* simulated/tally
  profiled/lock_tracker profiled/server_watch profiled/server_recording profiled/hold_log profiled/stack_tree
  checked/checked_kernel checked/rounds checked/stalls)
contend_part(calibrate USES import measure view MEASURED *_probes sampling)
contend_part(accuracy USES measure view)
contend_part(listing USES accuracy checker)
contend_part(report USES accuracy profiler)
contend_part(micro USES profiler MEASURED * LIBRARIES benchmark::benchmark absl::synchronization PkgConfig::CK)
contend_part(cli USES calibrate checker listing micro postgres report)

contend_compile_for(contend_checker checking)
# GCC would copy small structures as vectors just after their fields were stored one by one, and stall on that.
foreach(target IN ITEMS contend_checking contend_checker)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)
endforeach()
contend_compile_for(contend_micro native)
# Where a loop of a few instructions happens to lie must not decide a comparison. Clang would refuse a precompiled
# header that was made without these options.
target_compile_options(contend_micro PRIVATE -falign-functions=64 -falign-loops=64)
set_target_properties(contend_micro PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
# With -Og, GCC wrongly finds uninitialized values in its own <regex>.
target_compile_options(contend_postgres PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

contend_embed(contend_catalog built_in_release_files catalog/releases/*.json)
contend_embed(contend_catalog built_in_experiment_files catalog/experiments/*.json)
contend_embed(contend_catalog built_in_profile_files catalog/machines/*.json)
contend_embed(contend_listing example_workload_files ../workloads/examples/*.json)
contend_embed(contend_catalog constant_files catalog/constants.json)
contend_embed(contend_catalog model_error_files catalog/*_error.json)
contend_embed(contend_report report_modules ../reports/*.py)
contend_embed(contend_report report_templates ../reports/page.html)
contend_embed(contend_accuracy published_table_files ../results/published/*.json)
contend_embed(contend_subjects built_in_subject_files ../workloads/subjects/*.cpp)
contend_embed(contend_instrument rewriter_source_files instrument/assembly.cpp instrument/x86_instruction.cpp
  instrument/checked_assembly.* instrument/coverage.cpp instrument/rewriting.cpp instrument/blind_spots.cpp
  instrument/included_c.cpp instrument/preprocessed.cpp)
contend_guest(contend_postgres postgres/guest)
contend_add_revision(contend_runs)

contend_objects(contend_main)
contend_add_unit(contend_main main${CONTEND_UNMEASURED_SUFFIX}
  SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp OPTIONS ${CONTEND_UNMEASURED_OPTIONS})
target_link_libraries(contend_main PUBLIC contend_cli CLI11::CLI11)
target_compile_definitions(contend_main PRIVATE CONTEND_VERSION="${PROJECT_VERSION}")

add_executable(contend ${CONTEND_EMPTY_SOURCE})
set_target_properties(contend PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
contend_link(contend contend_main)
