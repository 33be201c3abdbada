contend_test(sweep USES contend_sweep)
