contend_test(support USES contend_support)
