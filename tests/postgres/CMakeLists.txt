contend_test(postgres USES contend_postgres)
