contend_part(sweep USES contend_results)
include(${PROJECT_SOURCE_DIR}/cmake/revision.cmake)
contend_add_revision(contend_sweep)
