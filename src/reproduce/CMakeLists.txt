contend_part(reproduce COLD USES contend_experiments)
file(GLOB tables CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/results/published/*.json)
contend_embed(contend_reproduce published_table_files ${tables})
