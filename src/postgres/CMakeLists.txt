pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq)

contend_part(postgres COLD USES contend_observe contend_results contend_sweep PkgConfig::LIBPQ)
