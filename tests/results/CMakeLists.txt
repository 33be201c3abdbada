contend_test(results USES contend_results)
